# fails: leaves out writes
s/ and .action == "read"//
