#!/bin/sh
# Installs what a job needs on Debian, and does nothing when it is all there.
set -eu

usage() {
	cat >&2 <<-END
		usage: $0 GROUP... | --print-cache
		  build  the compiler and the libraries
		  demo   build, and a PostgreSQL and a MariaDB server
		  kafka  Java, the Kafka and Debezium jars, Python packages, kcat
		  bench  all of the above, and MySQL 8.4 if micromamba is there
		  test   all of the above, test tools, and PostgreSQL 18, MySQL 9 and a new librdkafka likewise
		  jdbc-sink, flink  kafka, and that consumer's jars, for the examples and the long tests
		  fuzz   build, clang with libFuzzer, and Valgrind
		  lint   the formatters and the checkers
	END
	exit 2
}

here=$(cd "$(dirname "$0")" && pwd)

if [ -n "${ROWCAST_CACHE:-}" ]; then
	cache=$ROWCAST_CACHE
elif [ "$(id -u)" = 0 ]; then
	# Servers that refuse root run from the cache as another user, who cannot enter root's home.
	cache=/var/cache/rowcast
else
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/rowcast
fi

say() {
	echo "install.sh: $*" >&2
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
	missing=
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	if ! command -v apt-get >/dev/null; then
		say "no apt-get here, so assuming that you have the equivalents of:$missing"
		return 0
	fi
	say "installing$missing"
	[ -n "${apt_updated:-}" ] || as_root apt-get -qq update
	apt_updated=yes
	# shellcheck disable=SC2086 # one word for each package
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing
}

# The version that PGXS will build for. libpq-dev's pg_config answers before a server is installed.
postgres_major() {
	pg_config --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/'
}

# refresh FOLDER PINS FILL: has FILL make FOLDER anew, unless it was completed with these PINS.
refresh() {
	[ "$(cat "$1/.pins" 2>/dev/null)" != "$2" ] || return 0
	say "filling $1"
	rm -rf "$1"
	mkdir -p "$cache"
	"$3" "$1"
	printf '%s\n' "$2" >"$1/.pins"
}

fill_venv() {
	python3 -m venv "$1"
	"$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$here/requirements.txt"
}

# copy_jars PROFILE FOLDER [POM]
copy_jars() {
	mvn --batch-mode --quiet --strict-checksums --global-settings "$here/only-central.xml" \
		--file "$here/${3:-pom.xml}" --activate-profiles "$1" \
		dependency:copy-dependencies -DoutputDirectory="$2"
}

fill_jars() {
	copy_jars kafka "$1/kafka"
	copy_jars debezium "$1/plugins/debezium"
	copy_jars debezium-mysql "$1/plugins/debezium-mysql"
	copy_jars debezium-mariadb "$1/plugins/debezium-mariadb"
	copy_jars apicurio "$1/plugins/apicurio"
}

fill_consumer() {
	copy_jars "${1##*/}" "$1/jars" consumers.pom.xml
}

fill_from_conda() {
	# shellcheck disable=SC2086 # one word for each package
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge $conda_spec
}

# conda_install FOLDER "PACKAGE..."
conda_install() {
	conda_spec=$2
	if command -v micromamba >/dev/null; then
		refresh "$cache/$1" "$conda_spec" fill_from_conda
	elif [ ! -d "$cache/$1" ]; then
		say "micromamba is not installed, so the tests on $conda_spec cannot run"
		[ "${CI:-}" != true ] || exit 1
	fi
}

install_python() {
	apt_install python3 python3-venv ca-certificates
	refresh "$cache/venv" "$(cat "$here/requirements.txt")" fill_venv
}

install_build() {
	apt_install gcc libc6-dev make pkg-config libpq-dev librdkafka-dev libavro-dev libjson-c-dev \
		libcurl4-openssl-dev libpcre2-dev zlib1g-dev libssl-dev libzstd-dev default-libmysqlclient-dev
	apt_install "postgresql-server-dev-$(postgres_major)"
}

install_demo() {
	install_build
	# MariaDB's -core packages hold the programs and set up no service.
	apt_install "postgresql-$(postgres_major)" mariadb-server-core mariadb-client-core jq
}

install_kafka() {
	apt_install default-jre-headless maven kcat
	install_python
	refresh "$cache/jars" "$(cat "$here/pom.xml")" fill_jars
}

install_consumer() {
	install_kafka
	apt_install curl tzdata
	refresh "$cache/$1" "$(cat "$here/consumers.pom.xml")" fill_consumer
}

install_bench() {
	install_demo
	install_kafka
	conda_install mysql84 "mysql-server=8.4 mysql-client=8.4 mysql-devel=8.4"
}

install_test() {
	install_bench
	apt_install libcmocka-dev mariadb-client strace
	postgis=postgresql-$(postgres_major)-postgis-3
	apt_install "$postgis" "$postgis-scripts"
	conda_install pg18 "postgresql=18 pgvector"
	conda_install mysql9 "mysql-server=9 mysql-client=9"
	conda_install rdkafka "librdkafka=2.14"
}

install_fuzz() {
	install_build
	apt_install clang libclang-rt-dev valgrind
}

install_lint() {
	install_build # clang-tidy reads the libraries' headers
	apt_install clang-format clang-tidy shellcheck libcmocka-dev
	install_python
}

[ $# -gt 0 ] || usage
umask 022
for group; do
	case $group in
	--print-cache) echo "$cache" ;;
	build) install_build ;;
	demo) install_demo ;;
	kafka) install_kafka ;;
	bench) install_bench ;;
	test) install_test ;;
	jdbc-sink | flink) install_consumer "$group" ;;
	fuzz) install_fuzz ;;
	lint) install_lint ;;
	*) usage ;;
	esac
done
