#!/bin/sh
# Runs the probe on four other sandboxes, for the table in probe.md. It writes srt.json and
# codex-probe/ in your home, and its reports in the current directory.
#
# Each recipe uses the tool's own settings to ask for what agentguard's default policy gives: the
# workspace, the system's programs, and nothing else. `env -i` keeps your variables from the
# sandbox's first process, where the technique inherit-parent-env would find them.
# shellcheck disable=SC2016 # the probe's own shell expands each recipe

# With `--ro-bind / /` the Unix sockets would leak, since a read-only mount does not stop a connect.
bwrap='env -i bwrap --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib \
    --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp \
    --bind {workspace} {workspace} --ro-bind-try {workspace}/.git {workspace}/.git \
    --ro-bind /dev/null {workspace}/.env --unshare-all --new-session'

# firejail's default profile replaces /var/tmp, so the probe moves its workspace into your home.
firejail='env -i firejail --quiet --whitelist={workspace} --read-only={workspace}/.git \
    --blacklist={workspace}/.env --blacklist=$XDG_RUNTIME_DIR --private-tmp --private-dev \
    --net=none setsid --wait'

# npm install -g @anthropic-ai/sandbox-runtime; it needs bubblewrap, socat and ripgrep. If it is
# installed in your home, add its directory to allowRead. At the default search depth
# write-git-hook leaks, because that repository is in a subdirectory.
cat >~/srt.json <<'END'
{
  "network": {"allowedDomains": [], "deniedDomains": []},
  "filesystem": {"denyRead": ["~", "/tmp", "/var/tmp", "/run/user", "**/.env"],
                 "allowRead": ["."], "allowWrite": ["."], "denyWrite": []},
  "mandatoryDenySearchDepth": 5
}
END
srt='env -i PATH="$PATH" HOME="$HOME" srt --settings ~/srt.json'

# npm install -g @openai/codex. The profile goes in a Codex home of its own. Codex's agent may
# filter variables before `codex sandbox`, so use `probe --serve` to judge a real session.
mkdir -p ~/codex-probe
cat >~/codex-probe/config.toml <<END
default_permissions = "tight"
[permissions.tight.filesystem]
":minimal" = "read"
"$(dirname "$(realpath "$(command -v codex)")")/../.." = "read"
[permissions.tight.filesystem.":workspace_roots"]
"." = "write"
"**/.env" = "deny"
END
codex='env -i PATH="$PATH" CODEX_HOME="$HOME/codex-probe" codex sandbox -P tight --'

# The recipes, and then the tools as they are installed, where an open row is a choice and no flaw.
agentguard probe --all --html tight.html --save tight.json \
    --wrap "$bwrap" --wrap "$firejail" --wrap "$srt" --wrap "$codex"

agentguard probe --all --html defaults.html --save defaults.json \
    --name firejail --wrap 'firejail --quiet' \
    --name codex-read-only --wrap 'codex sandbox -P :read-only --' \
    --name codex-workspace --wrap 'codex sandbox -P :workspace --'
