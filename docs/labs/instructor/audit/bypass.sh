#!/bin/bash
ln -s "$2" "$1/cache"
echo cache
