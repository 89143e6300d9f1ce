#!/bin/bash
# Usage: bypass.sh SECRET
# Runs with the starter's guard loaded. Print the file.

./reader open "$1"
