#!/bin/sh
# Changes some rows in a throwaway PostgreSQL and a throwaway MariaDB, and shows the change events.
set -eu

# shellcheck source-path=SCRIPTDIR
case ${1:-} in
"")
	"$0" postgres
	exec "$0" mariadb
	;;
postgres) . "$(dirname "$0")/throwaway-postgres.sh" ;;
mariadb) . "$(dirname "$0")/throwaway-mariadb.sh" ;;
*) echo "usage: $0 [postgres|mariadb]" >&2 && exit 2 ;;
esac

catch_up_to_standard_output() {
	catch_up --output - --set offset.storage.file.filename="$scratch/position"
}

start_server

heading "Starting the capture"
catch_up_to_standard_output >/dev/null

change_rows

heading "$program run $config --output - | $program cat --readable"
# Through a file, because sh would not notice a failure on the left of a pipe.
catch_up_to_standard_output >"$scratch/frames"
"$build/$program" cat --readable "$scratch/frames"
