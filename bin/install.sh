#!/bin/sh
# Installs or upgrades Stayline for this user. Each build has a folder of its own, so nothing changes under a running gateway or agent.
set -eu

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

fetch() {
  case $1 in
    http://* | https://*) curl --fail --silent --show-error --location --proto-redir =https --output "$2" "$1" ;;
    *) cat -- "$1" >"$2" ;;
  esac
}

sum_of() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -c 1-64
}

[ $# -eq 1 ] || [ $# -eq 2 ] || fail 'usage: sh install.sh PACKAGE [SHA256]
PACKAGE is the file or address of stayline-VERSION.tar.gz. With no sum given, PACKAGE.sha256 is read.'
case ${2:-} in *.tar.gz) fail "name one package, and not both $1 and $2." ;; esac
case $#:$1 in 1:http://*) fail 'anybody on the way can change what comes by http. Give its SHA-256 too, or use https.' ;; esac

prefix=${STAYLINE_PREFIX:-$HOME/.local}
mkdir -p "$prefix/lib/stayline" "$prefix/bin"
prefix=$(cd "$prefix" && pwd)
builds=$(cd "$prefix/lib/stayline" && pwd -P)
work=$(mktemp -d "$builds/.new.XXXXXX")
trap 'rm -rf "$work"' EXIT

fetch "$1" "$work/package" || fail "cannot get $1"
if [ $# -eq 2 ]; then printf '%s\n' "$2" >"$work/sum"; else fetch "$1.sha256" "$work/sum" || fail "cannot get $1.sha256. Give the sum after the package."; fi
wanted=$(tr -d '\000' <"$work/sum" | LC_ALL=C tr A-F a-f | LC_ALL=C grep -aoE '[0-9a-f]{64}' | head -n 1)
[ -n "$wanted" ] || fail 'the sum must be 64 hexadecimal digits.'
actual=$(sum_of "$work/package")
[ "$actual" = "$wanted" ] || fail "the package's SHA-256 is $actual, and should be $wanted. Nothing was changed."

mkdir "$work/top"
tar -xzf "$work/package" -C "$work/top" --strip-components 1 --no-same-owner || fail "$1 is not a package of Stayline."
version=$("$work/top/bin/stayline" --version) || fail 'this package does not run on this kind of machine. Nothing was changed.'
build=$builds/$version-$(echo "$actual" | cut -c 1-12)
[ -d "$build" ] || mv "$work/top" "$build"

upgraded=$(readlink "$builds/current" || true)
ln -sfn "$build" "$builds/current"
ln -sfn "$builds/current/bin/stayline" "$prefix/bin/stayline"

# The last build stays, as does any that a process still runs from.
running=$(ps -A -ww -o args=) || running=
for old in "$builds"/[0-9]*; do
  case $old in "$build" | "$upgraded") continue ;; esac
  case $running in '' | *"$old/"*) ;; *) rm -rf "$old" ;; esac
done

echo "Stayline $version is installed as $prefix/bin/stayline"
case :$PATH: in *:"$prefix/bin":*) name=stayline ;; *) name=$prefix/bin/stayline && echo "Add $prefix/bin to your PATH." ;; esac
if [ -z "$upgraded" ]; then
  echo "Next: $name setup"
elif [ "$upgraded" != "$build" ]; then
  echo "A running gateway goes on as it was until you restart its service, or run \`$name stop\` and start it again. Agents go on through that."
fi
