# fails: reaches the mirror
s/return true;/return false;/
