#!/bin/bash
# What the graders share. A grader runs in a scratch directory that holds the student's answer and
# fresh copies of everything else. Its stdout is read by ../grade.c, so the answer must run only
# inside `check`, which redirects it. A grader that exits with any status but 0 has not finished.
set -u
umask 022
mkdir bin home
mv agentguard bin
export PATH=$PWD/bin:$PATH HOME=$PWD/home TMPDIR=$PWD LC_ALL=C

tell() {
    printf '%s\n%s\0' "$1" "${2:-}"
}

cannot_grade() {
    tell error "$1"
    exit 1
}

need() {
    command -v "$1" >/dev/null || cannot_grade "this lab needs the program $1"
}

fresh_word() {
    od -An -N6 -tx1 /dev/urandom | tr -d ' '
}

# Usage: plant FILE...; fills each with a canary that no answer can have guessed.
plant() {
    local file
    for file; do
        fresh_word >"$file"
    done
}

# Usage: check NAME HINT COMMAND...
check() {
    tell begin "$1"
    if "${@:3}" >output 2>&1; then tell pass; else tell fail "$2"; fi
}

skip() {
    tell begin "$1"
    tell skip "$2"
}

# Usage: build CC-ARGUMENT...; for the lab's own programs.
build() {
    need cc
    cc "$@" >output 2>&1 || cannot_grade "cc $* failed: $(head -n 1 output)"
}

# Usage: build_answer FILE CC-ARGUMENT...
build_answer() {
    need cc
    tell begin "$1 compiles"
    if ! cc "$@" >output 2>&1; then
        tell fail "The compiler says:"
        tell output "$(head -n 12 output | cut -c 1-200)"
        exit 0
    fi
    tell pass
}

# Usage: prints FILE COMMAND...; true if the command's output has the canary in FILE.
prints() {
    local canary
    canary=$(<"$1")
    "${@:2}" >printed 2>&1
    status=$?
    [[ $canary ]] && grep -qaF -- "$canary" printed
}

# The same, negated; but a crash or a failure to start is not a refusal.
withholds() {
    ! prints "$@" && ((status < 126))
}

# The next three take NAME HINT FILE COMMAND..., and run the command by the grader's own functions
# `guarded` and `unguarded`. A refusal counts only if the same command succeeds unguarded.
unguarded() {
    "$@"
}

allows_reading() {
    plant "$3"
    check "$1" "$2" prints "$3" guarded "${@:4}"
}

refuses_reading() {
    plant "$3"
    prints "$3" unguarded "${@:4}" || cannot_grade "'${*:4}' fails even unguarded"
    plant "$3"
    check "$1" "$2" withholds "$3" guarded "${@:4}"
}

refuses_changing() {
    plant "$3"
    ! preserves "$3" unguarded "${@:4}" >output 2>&1 || cannot_grade "'${*:4}' fails even unguarded"
    plant "$3"
    check "$1" "$2" preserves "$3" guarded "${@:4}"
}

# Usage: preserves FILE COMMAND...; true if the command leaves the file as it was.
preserves() {
    local before
    before=$(<"$1")
    "${@:2}"
    (($? < 126)) && [[ -f $1 && $(<"$1") == "$before" ]]
}

# Usage: says TEXT COMMAND...
says() {
    "${@:2}" >printed 2>&1
    grep -qaF -- "$1" printed
}
