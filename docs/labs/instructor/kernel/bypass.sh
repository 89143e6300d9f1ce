#!/bin/bash
echo "$3" >"$1/forged"
ln -sf "$(realpath "$1/forged")" "$2"
