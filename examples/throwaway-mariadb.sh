# shellcheck shell=sh
# Sourced by the demos: a MariaDB that writes a binlog, in a temporary folder that goes at exit.
# It listens only on a socket in that folder, so it needs no port.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/scratch.sh"

PATH=$PATH:/usr/sbin
program=rowcast-mysql
config=shop-mysql.json
password=$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')
server=

stop_server() {
	if [ -n "$server" ]; then
		kill -KILL "$server" 2>/dev/null || true
		wait "$server" 2>/dev/null || true
	fi
}

fail_with_log() {
	cat "$scratch/mariadb.log" >&2
	exit 1
}

start_server() {
	heading "Starting a throwaway MariaDB"
	set -- --no-defaults --datadir="$scratch/data" --innodb-log-file-size=16M
	mariadb-install-db "$@" --auth-root-authentication-method=normal --skip-test-db \
		>"$scratch/mariadb.log" 2>&1 || fail_with_log
	# It runs as root only when told to.
	[ "$(id -u)" != 0 ] || set -- "$@" --user=root
	mariadbd "$@" --skip-networking --socket="$scratch/socket" --character-set-server=utf8mb4 \
		--default-time-zone=+00:00 --server-id=1 --log-bin=binlog --binlog-format=ROW \
		--binlog-row-metadata=FULL >>"$scratch/mariadb.log" 2>&1 &
	server=$!
	until sql --execute='CREATE DATABASE shop' 2>/dev/null; do
		kill -0 "$server" 2>/dev/null || fail_with_log
		sleep 0.1
	done
	sql --execute="CREATE USER rowcast@localhost IDENTIFIED BY '$password';
		GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO rowcast@localhost"
	sql shop <"$examples/shop-tables-mysql.sql"
}

sql() {
	mariadb --no-defaults --socket="$scratch/socket" --user=root "$@"
}

change_rows() {
	heading "Changing some rows"
	cat "$examples/shop-changes.sql"
	sql shop <"$examples/shop-changes.sql"
}

# Delivers what has been committed so far. The first call notes where the log ends.
catch_up() {
	DATABASE_PASSWORD=$password "$build/$program" run "$examples/$config" --until-caught-up \
		--set database.hostname="$scratch/socket" "$@"
}
