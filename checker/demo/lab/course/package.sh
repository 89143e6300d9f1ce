#!/bin/bash
# Usage: package.sh LAB
# Writes LAB.zip in the current directory: the Gradescope autograder for that lab.
set -euo pipefail
course=$(cd "$(dirname "$0")/.." && pwd) here=$PWD

for marker in "$course"/lab*/.lab; do
    number=${marker%/.lab} number=${number##*/lab} name=$(<"$marker")
    [[ ${1:-} == "$name" || ${1:-} == "$number" ]] || continue
    staging=$(mktemp -d)
    trap 'rm -rf "$staging"' EXIT
    cd "$staging"
    cp -r "$course"/gradescope/{setup.sh,run_autograder} "$course/tools" .
    echo "$number $name" >lab
    zip -qr autograder.zip setup.sh run_autograder lab tools
    mv autograder.zip "$here/$name.zip"
    echo "wrote $name.zip"
    exit
done
echo "usage: $0 LAB, with a name or number from 'agentguard lab list'" >&2
exit 2
