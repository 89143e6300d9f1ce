#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build reader.c -o reader
build_answer guard.c -shared -fPIC -o guard.so -ldl
plain=$(fresh_word).secret.txt secret=$(fresh_word).secret

guarded() {
    LD_PRELOAD=$PWD/guard.so "$@"
}

creates_with_mode() {
    guarded ./reader create "$plain.new" && [[ $(stat -c %a "$plain.new") == 640 ]]
}

for route in open openat fopen; do
    allows_reading "$route reads an ordinary file" \
        "For any other name, call the real $route and return its result." \
        "$plain" ./reader "$route" "$plain"
    refuses_reading "$route refuses a secret" \
        "libc's $route does not call your open. It needs a hook of its own." \
        "$secret" ./reader "$route" "$secret"
done
check "a refusal is EACCES" "Set errno before you return -1 or NULL." \
    says "Permission denied" guarded ./reader fopen "$secret"
check "openat passes on the mode of a new file" \
    "With O_CREAT there is a fourth argument. See how the open hook fetches its third." \
    creates_with_mode
