#!/usr/bin/env bash
# Chromium and Firefox for the page's tests, and the official MCP Apps host bridge, bundled so that a page can load it.
set -euo pipefail

home="${MAZE_TEST_TOOLS:?set MAZE_TEST_TOOLS}/browser"
packages=(
  "@modelcontextprotocol/ext-apps@^2.2"
  "@modelcontextprotocol/client@^2.6"
  "esbuild@>=0.25 <1"
)
[ -x "$home/chromium" ] && [ -x "$home/firefox" ] && [ "$(cat "$home/ready" 2>/dev/null)" = "${packages[*]}" ] && exit 0

mkdir -p "$home"
if ! command -v chromium >/dev/null || ! command -v firefox-esr >/dev/null; then
  apt-get update --quiet
  DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends chromium firefox-esr fonts-liberation
fi
ln -sf "$(command -v chromium)" "$home/chromium"
ln -sf "$(command -v firefox-esr)" "$home/firefox"

if ! command -v npm >/dev/null; then
  [ -x "$home/env/bin/npm" ] || micromamba create --yes --quiet --prefix "$home/env" --channel conda-forge 'nodejs>=22,<23'
  PATH="$home/env/bin:$PATH"
fi
cd "$home"
npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel error "${packages[@]}"
echo 'export * from "@modelcontextprotocol/ext-apps/app-bridge";' |
  node_modules/.bin/esbuild --bundle --format=iife --global-name=McpApps --log-level=error --outfile=app-bridge.js
echo "${packages[*]}" >ready
