# fails: allows a symlink that stays inside
s/= RESOLVE_BENEATH/& | RESOLVE_NO_SYMLINKS/
