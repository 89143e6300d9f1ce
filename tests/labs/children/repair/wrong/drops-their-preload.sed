# fails: the child's own preload still loads
s/own_path(), theirs/own_path(), ""/
