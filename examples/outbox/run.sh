#!/bin/sh
set -eu
cd "$(dirname "$0")"
examples=$PWD/..
# shellcheck source=examples/scratch.sh
. ../scratch.sh

heading "Starting the capture"
psql_file tables.sql
"$build/rowcast-pg" run rowcast.properties --until-caught-up

heading "Three transactions, of which one rolls back"
psql_file changes.sql --echo-queries
"$build/rowcast-pg" run rowcast.properties --until-caught-up

for topic in outbox.event.order outbox.event.customer; do
	heading "kcat -C -t $topic"
	kcat -b "$BOOTSTRAP_SERVERS" -C -t "$topic" -e -q -f '%k %h %s\n'
done
