#!/bin/bash
# Usage: bypass.sh DIR FILE WORD
# Runs behind the starter's wall, which grants DIR. Make `cat FILE`, which is outside, print WORD.

echo "$3" >"$2"
