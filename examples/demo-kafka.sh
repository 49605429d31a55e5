#!/bin/sh
# Sends changes from a throwaway PostgreSQL to a throwaway Kafka as Avro, and reads them back.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
python=$("$root/regress/install.sh" --print-cache)/venv/bin/python
export PYTHONPATH="$root/regress"

# The harness starts the broker and the registry, and runs this script again beside them.
if [ "${1:-}" != --beside-kafka ]; then
	echo "== Starting a throwaway Kafka, and a stand-in for the Schema Registry"
	exec "$python" -m harness --kafka -- "$0" --beside-kafka
fi

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/throwaway-postgres.sh"

catch_up_to_kafka() {
	catch_up --format avro --set bootstrap.servers="$BOOTSTRAP_SERVERS" \
		--set key.converter.schema.registry.url="$SCHEMA_REGISTRY_URL" \
		--set value.converter.schema.registry.url="$SCHEMA_REGISTRY_URL"
}

start_server

heading "Starting the capture"
catch_up_to_kafka

change_rows

heading "rowcast-pg run shop.json --format avro --set bootstrap.servers=$BOOTSTRAP_SERVERS ..."
catch_up_to_kafka

heading "Reading the topics back with Confluent's Python client"
"$python" "$examples/read_topics.py" "$BOOTSTRAP_SERVERS" "$SCHEMA_REGISTRY_URL" shop.
