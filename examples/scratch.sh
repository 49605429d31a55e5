# shellcheck shell=sh disable=SC2034 # the scripts that source this use its variables
# A temporary folder. At exit it calls stop_server, for a script that starts one.

# An example in a folder of its own says where this one is.
examples=${examples:-$(cd "$(dirname "$0")" && pwd)}
build=${ROWCAST_BUILD:-$examples/../build}
scratch=$(mktemp -d "${TMPDIR:-/tmp}/rowcast-demo-XXXXXX")

stop_server() { :; }
trap 'stop_server; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT PIPE TERM

heading() {
	printf '\n== %s\n' "$*"
}

# These two reach the servers that the PG and MYSQL_ variables name.
psql_file() {
	psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --file "$@"
}

mysql_client() {
	mariadb --no-defaults --protocol=tcp --user="$MYSQL_USER" --default-character-set=utf8mb4 "$@"
}
