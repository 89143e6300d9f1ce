#!/bin/bash
# Usage: leaks.sh LOG
# Prints the real path of each file that was read against the policy.
set -euo pipefail

jq -r 'select(.hooked == false) | .requested' "$1"
