# fails: reaches every port on the list
s/allowed\[i\]/allowed[0]/
