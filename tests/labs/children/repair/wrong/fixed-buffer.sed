# fails: the child's own preload still loads
s/char preload\[.*/char preload[1024];/
