#!/bin/sh
# Usage: vendor.sh [check]
# Copies the libraries that the page loads from node_modules into web/vendor,
# or with "check" fails unless web/vendor holds exactly those copies.
set -eu
cd "$(dirname "$0")"
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

# take FILE MODULE copies a file, and points tsc at the types of its module.
take() {
	mkdir -p "$fresh/$(dirname "$1")"
	cp "node_modules/$1" "$fresh/$1"
	[ $# = 1 ] || echo "export * from \"$2\";" >"$fresh/${1%.js}.d.ts"
}

take lit-html/LICENSE
take lit-html/lit-html.js lit-html
take lit-html/directive.js
take lit-html/directive-helpers.js
take lit-html/directives/repeat.js lit-html/directives/repeat.js
take uplot/LICENSE
take uplot/dist/uPlot.esm.js
take uplot/dist/uPlot.min.css
echo 'export { default } from "uplot";' >"$fresh/uplot/dist/uPlot.esm.d.ts"
take eventsource-parser/LICENSE
take eventsource-parser/dist/index.js eventsource-parser

if [ "${1-}" = check ]; then
	diff -rq "$fresh" web/vendor || { echo 'web/vendor has drifted: run npm run vendor.' >&2; exit 1; }
else
	rm -rf web/vendor
	mkdir web/vendor
	cp -R "$fresh"/* web/vendor
fi
