# shellcheck shell=sh
# Sourced by the demos: a PostgreSQL with the plugin, in a temporary folder that goes at exit.
# It listens only on a socket in that folder, so it needs no port and no password.

# shellcheck source=examples/scratch.sh
. "${examples:-$(dirname "$0")}/scratch.sh"

program=rowcast-pg
config=shop.json
bindir=$("${PG_CONFIG:-pg_config}" --bindir)
major=$("$bindir/postgres" --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')

# PostgreSQL refuses to run as root.
as_server() {
	if [ "$(id -u)" = 0 ]; then
		set -- setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
	fi
	(cd "$scratch" && "$@")
}

stop_server() {
	if [ -f "$scratch/data/postmaster.pid" ]; then
		as_server "$bindir/pg_ctl" stop --pgdata=data --mode=immediate --silent
	fi
}

start_server() {
	heading "Starting a throwaway PostgreSQL $major"
	install -m 755 "$build/pg$major/rowcast.so" "$scratch"
	[ "$(id -u)" != 0 ] || chown nobody "$scratch"
	as_server "$bindir/initdb" --pgdata=data --username=postgres --auth=trust --encoding=UTF8 \
		--locale=C --no-sync >/dev/null
	cat >>"$scratch/data/postgresql.conf" <<-END
		wal_level = logical
		dynamic_library_path = '$scratch:\$libdir'
		timezone = 'UTC'
		listen_addresses = ''
		port = 5432
		unix_socket_directories = '$scratch'
	END
	# Servers that know this setting load only the plugins that it lists. Older ones reject it.
	if grep -q output_plugin_libraries "$scratch/data/postgresql.conf"; then
		echo "output_plugin_libraries = 'rowcast'" >>"$scratch/data/postgresql.conf"
	fi
	as_server "$bindir/pg_ctl" start --pgdata=data --log=postgres.log --silent ||
		{ cat "$scratch/postgres.log" >&2 && exit 1; }
	sql --command='CREATE DATABASE shop' --dbname=postgres
	sql --file="$examples/shop-tables.sql"
}

sql() {
	"$bindir/psql" --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --host="$scratch" --port=5432 \
		--username=postgres --dbname=shop "$@"
}

change_rows() {
	heading "Changing some rows"
	sql --echo-queries --file="$examples/shop-changes.sql"
}

# Delivers what has been committed so far. The first call creates the slot.
catch_up() {
	DATABASE_PASSWORD=unused "$build/$program" run "$examples/$config" --until-caught-up \
		--set database.hostname="$scratch" "$@"
}
