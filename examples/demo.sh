#!/bin/sh
# Changes some rows in a throwaway PostgreSQL, and shows the change events.
set -eu

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/throwaway-postgres.sh"

catch_up_to_standard_output() {
	catch_up --output - --set offset.storage.file.filename="$scratch/position"
}

start_postgres

heading "Starting the capture"
catch_up_to_standard_output >/dev/null

change_rows

heading "rowcast-pg run shop.json --output - | rowcast-pg cat --readable"
# Through a file, because sh would not notice a failure on the left of a pipe.
catch_up_to_standard_output >"$scratch/frames"
"$build/rowcast-pg" cat --readable "$scratch/frames"
