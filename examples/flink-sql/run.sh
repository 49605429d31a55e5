#!/bin/sh
set -eu
cd "$(dirname "$0")"
examples=$PWD/..
# shellcheck source=examples/scratch.sh
. ../scratch.sh

catch_up() {
	for format in json avro; do
		"$build/rowcast-pg" run "$format.properties" --worker common.properties --until-caught-up
	done
}

heading "Sending the rows that exist"
psql_file tables.sql
catch_up

heading "Changing some rows"
psql_file changes.sql --echo-queries
catch_up

heading "Flink's running sums, from JSON and then from Avro"
sed "s|\$BOOTSTRAP_SERVERS|$BOOTSTRAP_SERVERS|; s|\$SCHEMA_REGISTRY_URL|$SCHEMA_REGISTRY_URL|" \
	sums.sql >"$scratch/sums.sql"
FLINK_CONF_DIR=$PWD java -Xmx1g -XX:TieredStopAtLevel=1 -Duser.home="$scratch" \
	-Djava.io.tmpdir="$scratch" -Dorg.slf4j.simpleLogger.defaultLogLevel=error \
	-Dorg.jline.terminal.dumb=true --add-opens=java.base/java.util=ALL-UNNAMED \
	-cp "$(../../regress/install.sh --print-cache)/flink/jars/*" \
	org.apache.flink.table.client.SqlClient --file "$scratch/sums.sql" >"$scratch/flink.out"
# The client's exit status does not show a failed statement.
if grep -q ERROR "$scratch/flink.out"; then
	cat "$scratch/flink.out" >&2 && exit 1
fi
grep -o '[|+][- ].*[|+]$' "$scratch/flink.out"

heading "PostgreSQL's own sums"
psql --no-psqlrc --command='SELECT shop, sum(amount) AS amounts, sum(fee)::numeric AS fees
	FROM payments GROUP BY shop ORDER BY shop'
