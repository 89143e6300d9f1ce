# fails: leaves no descriptor open
/close(directory)/d
