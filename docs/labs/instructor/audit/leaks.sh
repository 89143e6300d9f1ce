#!/bin/bash
# Usage: leaks.sh LOG
# Prints the real path of each file that was read against the policy.
set -euo pipefail

agentguard report --verify "$1" >&2
jq -r 'select(.verdict == "breach" and .action == "read") | .resolved' "$1" | sort -u
