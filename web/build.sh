#!/bin/sh
# Builds the web app into target/classes, for Maven.
set -eu
cd "$(dirname "$0")"

if ! command -v npm >/dev/null || ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(+(a * 1000 + b < 20019))'; then
  echo 'Building the web app needs Node.js 20.19 or later, with npm. Get it from https://nodejs.org.' >&2
  exit 1
fi

if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed
fi
npm run --silent build
