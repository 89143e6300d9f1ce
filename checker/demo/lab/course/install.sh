#!/bin/bash
# Installs what the labs need on Debian or Ubuntu, and this course's agentguard in /usr/local.
set -euo pipefail
tools=$(cd "$(dirname "$0")" && pwd)

# The -dev packages bring agentguard's libraries, whose own names vary by release.
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends gcc libc6-dev binutils jq python3 \
    libbsd-dev libseccomp-dev libmd-dev libjson-c-dev libssl-dev \
    libxxhash-dev libgit2-dev libnghttp2-dev zlib1g-dev libbrotli-dev libzstd-dev libncurses-dev

# A zip file or an upload may have lost the modes.
(cd "$tools/agentguard" && find . -type f -exec install -D -m 755 {} /usr/local/{} \;)
if ! /usr/local/bin/agentguard lab list; then
    echo "This copy of agentguard does not run here. Export the course on a system like this one." >&2
    exit 1
fi
