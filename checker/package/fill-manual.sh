#!/bin/sh
# Usage: fill-manual.sh PAGE [AGENTGUARD...]
# Writes PAGE from PAGE.in, with each command's --help in place of the line "%COMMANDS%".
set -eu
page=$1
shift
export XDG_CONFIG_HOME=/nonexistent # or the builder's own agents would be listed

describe_commands() {
    if [ $# -eq 0 ]; then
        printf '%s\n' '.B agentguard \-\-help' 'lists the commands, and' \
            '.BI agentguard " COMMAND " \-\-help' 'describes each.'
        return
    fi
    overview=$("$@" --help)
    for name in $(echo "$overview" | sed -nE '1,/^Examples:/s/^  ([^ ]+).*/\1/p'); do
        help=$("$@" help "$name")
        printf '%s\n' "$help" | awk -f "$(dirname "$0")/help-to-roff.awk"
    done
}

describe_commands "$@" >"$page.commands"
sed -e "/^%COMMANDS%\$/{r $page.commands" -e 'd;}' "$page.in" >"$page"
