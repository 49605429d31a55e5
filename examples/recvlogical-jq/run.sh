#!/bin/sh
set -eu
cd "$(dirname "$0")"
examples=$PWD/..
# shellcheck source=examples/throwaway-postgres.sh
. ../throwaway-postgres.sh

recvlogical() {
	"$bindir/pg_recvlogical" --host="$scratch" --port=5432 --username=postgres --dbname=shop \
		--slot=look "$@"
}

start_server
recvlogical --create-slot --plugin=rowcast
change_rows

# Without --endpos it goes on for ever. It ends at the first record past that, so one more is made.
end=$(sql --no-align --tuples-only --command='SELECT pg_current_wal_insert_lsn()')
sql --command='SELECT pg_current_xact_id()' >/dev/null

heading "pg_recvlogical --start -o format=json -o config=... -f - | jq"
recvlogical --start --no-loop --endpos="$end" -o format=json -o config="$(cat plugin.properties)" -f - |
	jq --exit-status --compact-output '.value | {op, was: .before.total, is: .after.total}'
