s/key, own_path(), theirs/key, theirs, own_path()/
