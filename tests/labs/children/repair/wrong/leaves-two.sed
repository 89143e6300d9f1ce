# fails: the child has exactly one LD_PRELOAD
/^        else$/d
