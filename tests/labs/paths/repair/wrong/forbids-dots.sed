# fails: allows a .. that stays inside
s/if (!realpath/if (strstr(path, "..") || !realpath/
