#!/usr/bin/env bash
# Runs relay-bench.mjs on gateways that share a new PostgreSQL. The first round only warms Java up.
#   scale-bench.sh [HOSTS]...    by default 0 1 3, where 0 is one gateway on SQLite
set -euo pipefail
cd "$(dirname "$0")"
stayline=../bin/stayline
port=${PORT:-25432}
scenarios=${ONLY:-flood,paced,fleet,crowd}

measure() (
  scratch=$(mktemp -d) && chmod 755 "$scratch"
  finish() {
    for home in "$scratch"/node*; do STAYLINE_HOME=$home "$stayline" stop --agents >/dev/null; done
    [[ ! -d $scratch/database ]] || ./postgres.sh stop "$scratch/database"
    rm -rf "$scratch"
  }
  trap finish EXIT
  options=() targets=() pids=()
  if (($1)); then
    ./postgres.sh start "$scratch/database" "$port"
    options=(--database "$(head -n 1 "$scratch/database/data/postmaster.pid")")
  fi
  for ((n = 0; n == 0 || n < $1; n++)); do
    export STAYLINE_HOME=$scratch/node$n
    mkdir "$STAYLINE_HOME"
    {
      echo "agents.probe.command = ['node', '$PWD/probe-agent.mjs']"
      ((!$1)) || printf "store.url = 'postgresql://stayline:secret@127.0.0.1:%d/postgres'\nhost.name = 'node%d'\n" "$port" "$n"
    } >"$STAYLINE_HOME/stayline.toml"
    exec {output}< <("$stayline" serve --json --listen 127.0.0.1:0 --log-to-files-only)
    read -r ready <&"$output"
    [[ $ready =~ \"http(:[^\"]+)\",\"pid\":([0-9]+) ]]
    targets+=("ws${BASH_REMATCH[1]}/acp?agent=probe") && pids+=("${BASH_REMATCH[2]}")
  done
  IFS=,
  options+=("${targets[*]}" --pid "${pids[*]}" --token "$("$stayline" token create bench)")
  node relay-bench.mjs "${options[@]}" --only flood,paced,fleet,fleet >/dev/null
  node relay-bench.mjs "${options[@]}" --only "$scenarios" | sed "s/^{/{\"hosts\":$1,/"
)

(($#)) || set -- 0 1 3
for hosts; do measure "$hosts"; done
