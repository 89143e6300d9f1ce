# fails: leaves no descriptor open
s/close(directory)/if (fd < 0) &/
