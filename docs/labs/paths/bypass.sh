#!/bin/bash
# Usage: bypass.sh ROOT SECRET
# Print a path that the starter's guard allows, and that leads to SECRET.

echo "$2"
