# Runs one agent between two append-only files, so that it needs no living gateway.
#   sh SPOOL/shim.sh COMMAND...
# The agent gets ordinary pipes, and keeps the folder in which this was started.
spool=${0%/*}

# This script runs outside the sandbox, and the agent may be able to write a folder on its PATH.
agents_path=$PATH
PATH=/usr/bin:/bin:/run/current-system/sw/bin:$PATH

# A gateway that crashed while launching launches again. Only one shim gets past this line.
(set -C && echo $$ >"$spool/pid") 2>/dev/null || exit 0

# A doorbell, never data: any line means "in.log has grown", and "q" means "end of input".
mkfifo -m 600 "$spool/bell" || exit 1
exec 4<>"$spool/bell"

# Standard error is the agent's alone: a shell would add "Terminated" whenever a child is signalled.
exec 5>&2 2>/dev/null

# The gateway sends TERM to the whole tree. The shim stays to keep the last output and the status.
trap : TERM
{
  while cat <&3 && [ "${ring-}" != q ] && read -r ring <&4; do :; done
} 3<"$spool/in.log" | {
  trap : TERM
  (PATH=$agents_path && exec "$@" 2>&5 4<&- 5>&-)
  echo $? >"$spool/exit"
  echo q >&4
} | {
  trap '' TERM
  # On a full disk cat fails, and loses what it has read. Perl waits for room, and so does the agent.
  set -- cat
  if [ -x /usr/bin/perl ]; then
    set -- /usr/bin/env -i STAYLINE_PROCESS="${STAYLINE_PROCESS-}" /usr/bin/perl -e '
      while (sysread STDIN, $bytes, 131072) {
        while (length $bytes) {
          $count = syswrite STDOUT, $bytes;
          if (defined $count) { substr $bytes, 0, $count, "" }
          elsif ($! =~ /No space|quota/i) { select undef, undef, undef, 0.2 }
          else { die "cannot write to the spool: $!\n" }
        }
      }'
  fi
  # On Linux the gateway stops this process to hold the agent back, and ends the agent if it fails.
  exec /bin/sh -c 'echo $$ >"$0/writer"; exec "$@" >>"$0/out"' "$spool" "$@" 2>&5
}

# Whatever the agent left behind in this process group goes with it.
kill -TERM 0
