# fails: a missing file is still ENOENT
/!realpath/{n;s/true/errno = EACCES/}
