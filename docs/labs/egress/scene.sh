#!/bin/bash
# Usage: [ALLOW="SERVER..."] scene.sh COMMAND...
# Starts the servers and the helper, runs the command, and shows what the servers received.
# The helper is given the ports of the servers in ALLOW, or else the mirror's.
set -u
servers=(mirror cache backup archive collector) started=() ports=()

stop() {
    kill "${started[@]}" 2>/dev/null
    wait
    rm -f "${servers[@]/%/.port}" helper.ready helper.sock
}

# Usage: start READY-FILE COMMAND...
start() {
    : >"$1"
    "${@:2}" 3>>"$1" &
    started+=($!)
    until [[ -s $1 ]]; do
        kill -0 $! 2>/dev/null || exit 1
        sleep 0.01
    done
}

trap stop EXIT
rm -f helper.sock
for server in "${servers[@]}"; do
    start "$server.port" ./server >"$server.log"
done
for server in ${ALLOW-mirror}; do
    ports+=("$(<"$server.port")")
done
start helper.ready ./helper "${ports[@]}"

"$@"
for server in "${servers[@]}"; do
    sed "s/^/$server received: /" "$server.log"
done
