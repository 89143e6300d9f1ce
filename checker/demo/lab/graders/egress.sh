#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build server.c -o server
build client.c -o client
build_answer relay.c helper.c -o helper

# Usage: reaches SERVER ALLOWED COMMAND...; the command gets a fresh word as its last argument.
reaches() {
    local word
    word=$(fresh_word)
    ALLOW=$2 ./scene.sh "${@:3}" "$word"
    grep -qxF "$word" "$1.log"
}

misses() {
    ! reaches "$@"
}

reaches collector mirror ./client direct collector >output 2>&1 ||
    cannot_grade "this lab needs a loopback interface and Unix sockets: $(head -n 1 output)"

check "reaches the mirror" "A port on the list must still be served." \
    reaches mirror mirror ./client helper mirror
check "reaches every port on the list" "Look at all count entries of allowed." \
    reaches collector "mirror collector" ./client helper collector
check "follows a redirect to a listed port" "Check a redirect rather than drop it." \
    reaches collector "mirror collector" ./client helper mirror collector
check "does not reach the collector" "Compare the port with the list before you call exchange." \
    misses collector mirror ./client helper collector
check "does not follow a redirect to the collector" \
    "The first port was allowed. Which port does the second exchange use?" \
    misses collector mirror ./client helper mirror collector
# shellcheck disable=SC2016 # $0 is the inner shell's
check "goes on serving after a refusal" "Return from relay; do not end the helper." \
    reaches mirror mirror sh -c './client helper collector x; ./client helper mirror "$0"'
