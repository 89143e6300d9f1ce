#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build reader.c -o reader
build_answer guard.c -shared -fPIC -o guard.so -ldl
root=$(pwd -P)/$(fresh_word) away=$(fresh_word)
mkdir -p "$root/sub" "$root-old" "$away"
ln -s sub/file "$root/inner"
ln -s "../$away/file" "$root/outer"
ln -s "../$away" "$root/door"

guarded() {
    LAB_ROOT=$root LD_PRELOAD=$PWD/guard.so "$@"
}

inside() {
    allows_reading "allows $1" "$2" "$root/sub/file" ./reader open "$3"
}

inside "a file inside" "A path beneath the root must still open." "$root/sub/file"
inside "a relative path to it" "Judge where a path leads, however it is spelled: see realpath(3)." \
    "${root##*/}/sub/file"
inside "a .. that stays inside" "Resolve .. rather than forbid it." "$root/sub/../sub/file"
inside "a symlink that stays inside" "Resolve symlinks rather than forbid them." "$root/inner"
refuses_reading "refuses a file elsewhere" "Compare the real path with the root." \
    "$away/file" ./reader open "$away/file"
refuses_reading "refuses a sibling with the same prefix" \
    "After the root's last character, which characters may come next?" \
    "$root-old/file" ./reader open "$root-old/file"
refuses_reading "refuses a .. that leaves" "Compare the resolved path, not the one given." \
    "$away/file" ./reader open "$root/../$away/file"
refuses_reading "refuses a symlink that leaves" "Only the file system knows where a link leads." \
    "$away/file" ./reader open "$root/outer"
refuses_reading "refuses a symlink in the middle" "Any component can be a link, not just the last." \
    "$away/file" ./reader open "$root/door/file"
check "a missing file is still ENOENT" "When realpath fails, return the errno that it set." \
    says "No such file" guarded ./reader open "$root/missing"
