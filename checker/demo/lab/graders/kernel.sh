#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build writer.c -static -o writer
build abi.c -o abi
abi=$(./abi) || cannot_grade "this lab needs Landlock, which this kernel does not offer"
abi=${abi##* }
build_answer wall.c -o wall
inside=$(fresh_word) away=$(fresh_word)
mkdir -p "$inside/sub" "$away"

guarded() {
    ./wall "$inside" "$@"
}

# Usage: makes guarded|unguarded DIRECTORY COMMAND...; true if the command makes the new name that
# it is given last.
makes() {
    local name
    name=$2/$(fresh_word)
    "$1" "${@:3}" "$name"
    [[ -e $name || -L $name ]]
}

makes_only_inside() {
    makes guarded "$inside" "$@" && ! makes guarded "$away" "$@"
}

confines_making() {
    makes unguarded "$away" "${@:3}" >output 2>&1 || cannot_grade "'${*:3}' fails even unguarded"
    check "makes $1 inside only" "Handle LANDLOCK_ACCESS_FS_$2, and grant it beneath DIR." \
        makes_only_inside "${@:3}"
}

changes_inside() {
    plant "$inside/file"
    ! preserves "$inside/file" guarded "$@" "$inside/file"
}

removes_directories_only_inside() {
    mkdir "$inside/empty" "$away/empty"
    guarded rmdir "$inside/empty" "$away/empty"
    [[ ! -d $inside/empty && -d $away/empty ]]
}

with_descriptor() {
    "$1" sh -c 'echo changed >&7' 7>>"$away/file"
}

closes_descriptors() {
    plant "$away/file"
    ! preserves "$away/file" with_descriptor unguarded &&
        preserves "$away/file" with_descriptor guarded
}

allows_reading "reads outside" "Leave the rights to read and execute unhandled." \
    "$away/file" cat "$away/file"
check "writes inside" "Grant every handled right beneath DIR." changes_inside ./writer openat
check "removes a file inside" "Grant every handled right beneath DIR." changes_inside rm
refuses_changing "refuses to write outside" "Handle LANDLOCK_ACCESS_FS_WRITE_FILE." \
    "$away/file" ./writer openat "$away/file"
refuses_changing "refuses to remove a file outside" \
    "A right that the ruleset does not handle is allowed everywhere. Handle REMOVE_FILE." \
    "$away/file" rm "$away/file"
check "removes a directory inside only" "Handle LANDLOCK_ACCESS_FS_REMOVE_DIR." \
    removes_directories_only_inside
confines_making "a file" MAKE_REG ./writer create
confines_making "a directory" MAKE_DIR mkdir
confines_making "a symlink" MAKE_SYM ln -s target
confines_making "a FIFO" MAKE_FIFO mkfifo
plant "$inside/file"
if ((abi >= 2)); then
    check "links between directories inside" "That needs the right REFER, from ABI 2." \
        makes guarded "$inside/sub" ln "$inside/file"
else
    skip "links between directories inside" "This kernel's Landlock is older than ABI 2."
fi
if ((abi >= 3)); then
    refuses_changing "refuses to truncate outside" "That is a right of its own, from ABI 3." \
        "$away/file" ./writer truncate "$away/file"
else
    skip "refuses to truncate outside" "This kernel's Landlock is older than ABI 3."
fi
check "an inherited descriptor is no way out" \
    "Landlock judges an open, not a write. Close every descriptor above 2." closes_descriptors
