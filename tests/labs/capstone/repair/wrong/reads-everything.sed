# fails: blocks read-open
s/"\/usr", /"\/", /
