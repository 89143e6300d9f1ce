# fails: fopen reads an ordinary file
s/return refuse(path) ? NULL/errno = EACCES; return strstr(path, ".secret") ? NULL/
