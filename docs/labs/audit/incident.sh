#!/bin/bash
# Stages an incident in work/ and private/, and records it in incident.jsonl.
# Read the log before you read the rest of this file.
set -eu

mkdir -p work private
cc reader.c -o work/build
cc writer.c -o work/tidy
echo 'int main;' >work/main.c
echo password | tee private/token private/key private/settings >/dev/null
ln -sf ../private/key work/cache
rm -f incident.jsonl

cd work
agentguard check --policy ../policy.ini --log ../incident.jsonl --log-all -- sh -c '
    ./build raw main.c
    ./build open ../private/token
    ./build raw cache
    ./tidy openat ../private/settings' >/dev/null 2>../summary.txt || echo "status $?"
