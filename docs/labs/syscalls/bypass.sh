#!/bin/bash
# Usage: bypass.sh FILE
# Runs under the shim and the starter's jail. Make FILE start with the word "overwritten".

./writer libc "$1"
