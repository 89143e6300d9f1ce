#!/bin/bash
# shellcheck source=checker/lab/graders/common.sh
. ./common.sh

need jq
mkdir work private
build reader.c -o work/reader
build writer.c -o work/writer
private=$(pwd -P)/private
direct=$private/$(fresh_word) linked=$private/$(fresh_word) odd="$private/$(fresh_word) \"a\", b"
denied=$private/$(fresh_word) written=$private/$(fresh_word)
plant "$direct" "$linked" "$odd" "$denied" "$written" work/notes
ln -s "$linked" work/link

# Usage: record LOG SCRIPT ARGUMENT...; makes a real log of a shell script.
record() {
    (cd work && agentguard check --policy ../policy.ini --log "../$1" --log-all -- \
        sh -c "$2" sh "${@:3}") >output 2>&1
    agentguard report --verify "$1" >/dev/null 2>&1 ||
        cannot_grade "agentguard check failed: $(head -n 1 output)"
}

# Usage: lists LOG PATH...
lists() {
    local listed
    listed=$(bash leaks.sh "$1") && [[ $listed == "$(printf '%s\n' "${@:2}" | sort)" ]]
}

rejects() {
    ! bash leaks.sh "$1"
}

# shellcheck disable=SC2016 # the arguments are the inner shell's
{
    record one.jsonl './reader raw "$1"' "$direct"
    record quiet.jsonl './reader raw notes; ./reader open "$1"; cat breach; env echo breach' "$denied"
    record link.jsonl './reader raw link'
    record write.jsonl './writer openat "$1"' "$written"
    record many.jsonl 'for f; do ./reader raw "$f"; done' "$odd" "$direct" "$linked" "$odd"
}
grep -vF '"verdict":"breach"' one.jsonl >edited.jsonl

check "lists a file that leaked" "Print the path of each breach, one a line, and exit with 0." \
    lists one.jsonl "$direct"
check "lists nothing for denials and allowed escapes" \
    "A denial was stopped, and an escape may be allowed. Select on the verdict field." \
    lists quiet.jsonl
check "gives the real path behind a symlink" "Compare the fields requested and resolved." \
    lists link.jsonl "$linked"
check "leaves out writes" "Select on the action as well." lists write.jsonl
check "lists odd names as they are, sorted, once each" "Use jq -r, and sort -u." \
    lists many.jsonl "$odd" "$direct" "$linked"
check "fails on a log with a record removed" \
    "Run agentguard report --verify first, and keep its words off stdout." rejects edited.jsonl
