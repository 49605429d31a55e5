#!/bin/sh
set -eu
cd "$(dirname "$0")"
examples=$PWD/..
# shellcheck source=examples/scratch.sh
. ../scratch.sh

catch_up() {
	for form in flat envelopes; do
		"$build/rowcast-mysql" run "$form.properties" --worker common.properties --until-caught-up
	done
}

connect() {
	path=$1 && shift
	curl --silent --show-error --fail-with-body --noproxy '*' "$@" "$CONNECT_URL/connectors$path"
}

# These two print a table alike, with times as Seoul shows them.
mysql_rows() {
	mysql_client --batch --skip-column-names --execute="SELECT id, item, price, due,
		CAST(pickup AS time), CAST(placed AS datetime), CAST(paid AS datetime), quantity
		FROM $1 ORDER BY id"
}

postgres_rows() {
	PGTZ=Asia/Seoul psql --no-psqlrc --csv --tuples-only --pset=null=NULL --command="SELECT id, item,
		price, due, pickup, placed, paid::timestamp, quantity FROM $1 ORDER BY id" | tr , '\t'
}

# await_copy TITLE COMMAND...: shows the target once it equals the source.
await_copy() {
	heading "$1" && shift
	deadline=$(($(date +%s) + 90))
	while [ "$(date +%s)" -lt "$deadline" ]; do
		"$@" >"$scratch/copy" 2>&1 || true
		if cmp -s "$scratch/source" "$scratch/copy"; then
			cat "$scratch/copy" && return
		fi
		if connect '?expand=status' | jq --raw-output '.. | .trace? // empty' | grep '^[[:alpha:]]' >&2; then
			break
		fi
		sleep 0.5
	done
	diff "$scratch/source" "$scratch/copy" >&2
	exit 1
}

start_sink() {
	jq --slurp 'add | map_values(gsub("[$]{env:(?<name>[^}]+)}"; env[.name]))' \
		sink.json "sink-$1.json" |
		connect "/$1/config" --request PUT --json @- --output /dev/null
}

# The sinks take turns: side by side in one worker, they mix up each other's names of types.
await_copies() {
	heading "The source"
	mysql_rows shop.orders | tee "$scratch/source"
	start_sink mysql
	for form; do
		await_copy "MySQL's copy, from $form" mysql_rows "replica.\`$form-shop-orders\`"
	done
	connect /mysql --request DELETE
	start_sink postgres
	for form; do
		await_copy "PostgreSQL's copy, from $form" postgres_rows "\"$form-shop-orders\""
	done
	connect /postgres --request DELETE
}

heading "Sending the rows that exist, from a server in $(mysql_client -Ne 'SELECT @@system_time_zone')"
mysql_client <tables.sql
catch_up

heading "Changing some rows"
cat changes.sql
mysql_client shop <changes.sql
catch_up
await_copies flat envelopes

heading "A TRUNCATE, which only envelopes can carry"
mysql_client shop --execute="TRUNCATE orders; INSERT INTO orders (id, item, price) VALUES (7, 'new', 7)"
catch_up
await_copies envelopes
