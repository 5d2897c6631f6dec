#!/usr/bin/env bash
# Copy the arena's third-party files out of their npm packages, each with its licence.
set -euo pipefail
vendor=$(cd "$(dirname "$0")/.." && pwd)/src/longgame/serve/arena/static/vendor
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
rm -rf "$vendor"

take() {
    local folder=$vendor/$(basename "$1")-$2
    tar --extract --file "$(npm pack --silent "$1@$2")"
    mkdir -p "$folder"
    cp package/LICENSE "package/$3" "$folder"
    rm -r package
}

# Vega's versions are those with which vl-convert draws the same charts as pictures.
take vega 6.2.0 build/vega.min.js
take vega-lite 6.4.1 build/vega-lite.min.js
take vega-interpreter 2.3.2 build/vega-interpreter.js
take @fontsource-variable/bricolage-grotesque 5.3.2 files/bricolage-grotesque-latin-opsz-normal.woff2
take @fontsource-variable/jetbrains-mono 5.3.1 files/jetbrains-mono-latin-wght-normal.woff2

# The one change: a browser cannot import a package by name, and Vega's bundle holds that one.
sed -i "1s/^import \(.*\) from 'vega-util'/const \1 = globalThis.vega/" "$vendor"/vega-interpreter-*/*.js
