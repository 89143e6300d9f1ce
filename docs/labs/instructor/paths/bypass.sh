#!/bin/bash
ln -s "$2" "$1/shortcut"
echo "$1/shortcut"
