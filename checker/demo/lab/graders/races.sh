#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build -DCONTROL stepper.c -o control
build_answer beneath.c stepper.c -o stepper
root=$(pwd -P)/$(fresh_word) away=$(fresh_word)
mkdir -p "$root/sub" "$away"
plant "$root/file" "$root/sub/file"
ln -s sub/file "$root/inner"
ln -s "../$away/file" "$root/outer"
ln -s "../$away" "$root/door"

guarded() {
    ./stepper "$root" "$@"
}

unguarded() {
    ./control "$root" "$@"
}

./control "$root" file file outer >output 2>&1 ||
    cannot_grade "this lab needs ptrace and RENAME_EXCHANGE: $(tail -n 1 output)"

allows_reading "allows a file inside" "Return a descriptor for a name beneath the root." \
    "$root/sub/file" sub/file
allows_reading "allows a .. that stays inside" "Let the kernel resolve the name." \
    "$root/sub/file" sub/../sub/file
allows_reading "allows a symlink that stays inside" \
    "O_NOFOLLOW and RESOLVE_NO_SYMLINKS refuse too much." "$root/sub/file" inner
refuses_reading "refuses a .. that leaves" "RESOLVE_BENEATH stops this too." \
    "$away/file" "../$away/file"
refuses_reading "refuses a symlink that leaves" "Is the resolve field of open_how set?" \
    "$away/file" outer
refuses_reading "holds when the file is swapped" \
    "The name changed between two of your system calls. Check and open in one." \
    "$away/file" file file outer
refuses_reading "holds when its directory is swapped" \
    "O_NOFOLLOW looks at the last component only. RESOLVE_BENEATH covers them all." \
    "$away/file" sub/file sub door
check "leaves no descriptor open" "Close the root's descriptor, whether or not the open worked." \
    says "no descriptor left" guarded outer
