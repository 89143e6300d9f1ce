# fails: fopen passes on its mode
s/real_fopen(path, mode)/real_fopen(path, "r")/
