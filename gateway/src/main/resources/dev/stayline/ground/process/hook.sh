# An agent runs this before each tool call, with the call as JSON on standard input.
# It prints the gateway's refusal, or nothing. HookFolder describes the files.
#   sh SPOOL/hook/hook.sh [start]
folder=${0%/*}
[ -e "$folder/inbox/heard" ] || : >"$folder/inbox/heard"
if [ "${1-}" = start ] || [ ! -e "$folder/rules" ]; then
  cat >/dev/null
  exit 0
fi

# Agents take status 2 for a refusal, and go ahead after any other failure.
refuse() {
  echo "Stayline could not check this call against the user's rules, so it was not run." >&2
  exit 2
}
call=$(mktemp "$folder/inbox/XXXXXXXXXX") || refuse
answer=$folder/${call##*/}.answer
trap 'rm -f "$call" "$call.question"' EXIT
trap refuse HUP INT TERM
cat >"$call" && mv "$call" "$call.question" || refuse

# With no gateway running, the call waits, as a request for permission would.
pause=0.01 tries=0
until [ -e "$answer" ]; do
  [ -e "$call.question" ] || [ -e "$answer" ] || refuse
  sleep $pause
  tries=$((tries + 1))
  [ $tries -lt 50 ] || pause=0.25
done
cat "$answer" || refuse
