# fails: links between directories inside
s/abi >= 2/0/
