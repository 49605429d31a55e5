#!/bin/sh
set -eu
cd "$(dirname "$0")"
examples=$PWD/..
# shellcheck source=examples/scratch.sh
. ../scratch.sh

catch_up() {
	DATABASE_PASSWORD=$MYSQL_PWD "$build/rowcast-mysql" run rowcast.json --until-caught-up \
		--set database.hostname="$MYSQL_HOST" --set database.port="$MYSQL_TCP_PORT" \
		--set database.user="$MYSQL_USER" --set bootstrap.servers="$BOOTSTRAP_SERVERS" --format json
}

heading "Rowcast refuses the polling config, and prints rowcast.json"
"$build/rowcast-mysql" run jdbc-source.json 2>&1 || [ $? = 2 ]

heading "Sending the rows that exist"
mysql_client <tables.sql
catch_up

heading "Changing some rows"
cat changes.sql
mysql_client bank <changes.sql
catch_up

heading "kcat -C -t mysql-accounts"
kcat -b "$BOOTSTRAP_SERVERS" -C -t mysql-accounts -e -q -Z -f '%k %s\n'
