#!/usr/bin/env bash
# Runs relay-bench.mjs on a new gateway through /acp, and then on the baselines.
#   bench.sh [PEER]...    as for peer-bench.sh; "none" skips them. $STAYLINE names another launcher.
set -euo pipefail
cd "$(dirname "$0")"
STAYLINE_HOME=$(mktemp -d)
export STAYLINE_HOME
stayline=${STAYLINE:-../bin/stayline}
trap '"$stayline" stop --agents >/dev/null; rm -rf "$STAYLINE_HOME"' EXIT
printf "agents.probe.command = ['node', '%s']\n" "$PWD/probe-agent.mjs" >"$STAYLINE_HOME/stayline.toml"

exec 3< <("$stayline" serve --json --listen 127.0.0.1:0)
read -r ready <&3
field() { node -p 'JSON.parse(process.argv[1])[process.argv[2]]' "$ready" "$1"; }
url=$(field url)
node relay-bench.mjs "ws${url#http}/acp?agent=probe" --token "$("$stayline" token create bench)" --pid "$(field pid)" \
  --only "${ONLY:-flood,paced,fleet,audience,replay}" | sed 's/^{/{"relay":"stayline",/'
"$stayline" stop --agents >/dev/null

[[ ${1:-} == none ]] || ./peer-bench.sh "$@"
