# shellcheck shell=sh disable=SC2034 # the scripts that source this use its variables
# A temporary folder for a throwaway server. At exit it calls that server's stop_server.

examples=$(cd "$(dirname "$0")" && pwd)
build=${ROWCAST_BUILD:-$examples/../build}
scratch=$(mktemp -d "${TMPDIR:-/tmp}/rowcast-demo-XXXXXX")

trap 'stop_server; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT PIPE TERM

heading() {
	printf '\n== %s\n' "$*"
}
