#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build writer.c -static -o writer
build_answer jail.c -o jail
file=$(fresh_word)

guarded() {
    ./jail "$@"
}

refuses() {
    refuses_changing "refuses $1" "$2" "$file" ./writer "$1" "$file"
}

refuses_if_present() {
    plant "$file"
    if preserves "$file" ./writer "$1" "$file" >output 2>&1; then
        skip "refuses $1" "This machine has no such system call."
    else
        refuses "$@"
    fi
}

creates_nothing() {
    guarded ./writer create "$file.new"
    (($? < 126)) && [[ ! -e $file.new ]]
}

allows_reading "allows reading" "Refuse an open only when its flags would change the file." \
    "$file" cat "$file"
refuses truncate "Keep the rule that the starter has."
refuses libc "libc's open makes the openat system call. Its flags are argument 2."
refuses openat "The flags of openat are argument 2, counted from 0."
refuses read-write "O_RDWR is a different bit from O_WRONLY."
refuses read-truncate "O_RDONLY | O_TRUNC empties a file too."
check "refuses create" "O_RDONLY | O_CREAT makes a file too." creates_nothing
refuses_if_present open "The old open call still works. Its flags are argument 1."
refuses_if_present creat "creat has no flags: it always writes."
refuses_if_present openat2 "Its flags are behind a pointer. Refuse the whole call, with ENOSYS."
