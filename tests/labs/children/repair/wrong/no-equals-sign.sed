# fails: the child gets the variables it was given, and no more
s/key, strlen(key)) == 0/key, 10) == 0/
