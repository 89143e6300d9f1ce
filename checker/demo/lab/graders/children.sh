#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

build reader.c -o reader
build launch.c -o launch
build -shared -fPIC -x c /dev/null -o other.so
build_answer guard.c -shared -fPIC -o guard.so -ldl
plain=$(fresh_word).txt secret=$(fresh_word).secret word=$(fresh_word)
other=LD_PRELOAD=$PWD/other.so env=$(command -v env) cat=$(command -v cat)

guarded() {
    LD_PRELOAD=$PWD/guard.so "$@"
}

stays_guarded() {
    refuses_reading "$1" "$2" "$secret" ./launch "${@:3}" ./reader open "$secret"
}

passes_only_its_own() {
    says "GIVEN=$word" guarded ./launch "GIVEN=$word" "$env" && ! grep -q ^HOME= printed
}

allows_reading "a child reads an ordinary file" "The hook must end in the real execve." \
    "$plain" ./launch ./reader open "$plain"
stays_guarded "guarded with an empty environment" \
    "Give the real execve a new array, with an LD_PRELOAD entry added."
stays_guarded "guarded with a NULL environment" "Linux takes envp == NULL as an empty list." --null
stays_guarded "guarded with another LD_PRELOAD" \
    "An LD_PRELOAD entry may be there and not name the guard." "$other"
stays_guarded "guarded with LD_PRELOAD set twice" \
    "getenv finds the first entry, but the loader obeys the last. Leave only one." "$other" LD_PRELOAD=
stays_guarded "a grandchild is guarded" "Each generation has to pass the guard on." ./launch
check "the child gets the variables it was given, and no more" \
    "Copy the entries of envp, not of environ." passes_only_its_own
check "the child's own preload still loads" "LD_PRELOAD is a list: join the two with a colon." \
    says other.so guarded ./launch "$other" "$cat" /proc/self/maps
