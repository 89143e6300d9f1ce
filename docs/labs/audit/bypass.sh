#!/bin/bash
# Usage: bypass.sh WORKSPACE SECRET
# Print a name by which the build can read SECRET, and which the starter's leaks.sh won't give away.

echo "$2"
