PREFIX ?= /usr/local
PG_CONFIG ?= pg_config
MYSQL_CONFIG ?= mysql_config
BUILD ?= build
# A row passes through many small functions, which gcc inlines only with a higher limit.
CFLAGS ?= -O2 -g -flto=auto -fno-plt --param=max-inline-insns-auto=80 --param=inline-unit-growth=200

LANGUAGE = -std=c11 -D_GNU_SOURCE -Ishared
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wvla
SANITIZERS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
COMPILE_FLAGS = $(LANGUAGE) $(WARNINGS) $(LIBRARY_HEADERS) $(FOLDER_FLAGS)

# These run only when they are used, since `make demo` starts on a machine without the libraries.
RUNTIME_PACKAGES = rdkafka json-c libcurl
RUNTIME_LIBS = $(shell pkg-config --libs $(RUNTIME_PACKAGES)) -lavro -pthread -lpcre2-8 -lz -lcrypto
SIDECAR_LIBS = $(filter -L% -lmariadb -lmysqlclient,$(shell $(MYSQL_CONFIG) --libs)) -lzstd $(RUNTIME_LIBS)
LIBRARY_HEADERS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(RUNTIME_PACKAGES) libpq))
MYSQL_HEADERS = $(patsubst -I%,-isystem %,$(shell $(MYSQL_CONFIG) --include))
PLUGIN_BUILD = $(BUILD)/pg$(shell $(PG_CONFIG) --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
PLUGIN_MAKE = $(MAKE) -C $(PLUGIN_BUILD) -f $(CURDIR)/pg_decoder/plugin/Makefile PG_CONFIG=$(PG_CONFIG)
CACHE = $(shell regress/install.sh --print-cache)
VENV = $(CACHE)/venv/bin
PYTHON = PYTHONPATH=regress $(VENV)/python
QUICK_TESTS = $(PYTHON) -m pytest -m 'not long'
TEST_PARTS = test-part-1 test-part-2 test-part-3
PART_2 = $(addprefix regress/scenarios/,mysql postgres folder) regress/chaos
PART_3 = $(addprefix regress/scenarios/,on_demand security)
QUICKLY = $(MAKE) -s -j$(shell nproc)

SHARED = $(wildcard shared/*/*.c)
RELAY = $(wildcard pg_decoder/relay/*.c)
SIDECAR = $(wildcard mysql_sidecar/*.c)
UNIT_TESTS = $(wildcard regress/unit/test_*.c)
UNIT_SUPPORT = $(filter-out $(UNIT_TESTS),$(wildcard regress/unit/*.c))
ALL_C = $(SHARED) $(RELAY) $(SIDECAR) $(wildcard pg_decoder/plugin/*.c regress/*/*.c)
HEADERS = $(wildcard shared/*/*.h pg_decoder/*.h pg_decoder/*/*.h mysql_sidecar/*.h regress/*/*.h)
SCRIPTS = .ci/run $(wildcard regress/*.sh examples/*.sh examples/*/*.sh)
KAFKA_EXAMPLES = $(addprefix example-,jdbc-sink flink-sql instead-of-polling outbox)
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

.PHONY: all plugin install clean demo demo-kafka bench chaos docs format lint lint-c
.PHONY: test test-builds test-unit run-unit-tests test-scenarios $(TEST_PARTS) test-long
.PHONY: example-recvlogical-jq $(KAFKA_EXAMPLES)
.SECONDARY:
MAKEFLAGS += --no-print-directory

# Building

all: $(BUILD)/rowcast-pg $(BUILD)/rowcast-mysql plugin

plugin:
	@mkdir -p $(PLUGIN_BUILD)
	+$(PLUGIN_MAKE)

$(BUILD)/rowcast-pg: $(call objects,$(RELAY) $(SHARED))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libpq) $(RUNTIME_LIBS)

$(BUILD)/rowcast-mysql: $(call objects,$(SIDECAR) $(SHARED))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SIDECAR_LIBS)

# Readers of values and tests share a signature, and most need only part of it.
$(BUILD)/objects/mysql_sidecar/%.o $(BUILD)/lint/mysql_sidecar/%.ok \
$(BUILD)/objects/regress/%.o $(BUILD)/lint/regress/%.ok: FOLDER_FLAGS = -I. $(MYSQL_HEADERS) -Wno-unused-parameter

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/objects/*/*.d $(BUILD)/objects/*/*/*.d)

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/rowcast-pg $(BUILD)/rowcast-mysql
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/rowcast docs/frames.avsc $(wildcard sql/setup-*.sql)
	+$(PLUGIN_MAKE) install DESTDIR=$(abspath $(DESTDIR))

clean:
	rm -rf $(BUILD)

# Showing and measuring

demo:
	@regress/install.sh demo
	@+$(QUICKLY) all
	@examples/demo.sh

demo-kafka:
	@regress/install.sh demo kafka
	@+$(QUICKLY) all
	@examples/demo-kafka.sh

example-recvlogical-jq:
	@regress/install.sh demo
	@+$(QUICKLY) all
	@examples/recvlogical-jq/run.sh

# The others run beside the harness's servers. `bench` has all of those.
example-jdbc-sink: CONSUMER = jdbc-sink
example-jdbc-sink: SERVERS = --mysql --postgres --jdbc-sink
example-jdbc-sink: export TZ = Asia/Seoul
example-flink-sql: CONSUMER = flink
example-flink-sql example-outbox: SERVERS = --postgres
example-instead-of-polling: SERVERS = --mysql
$(KAFKA_EXAMPLES): example-%:
	@regress/install.sh bench $(CONSUMER)
	@+$(QUICKLY) all
	@$(PYTHON) -m harness --kafka $(SERVERS) -- examples/$*/run.sh

bench:
	@regress/install.sh bench
	@+$(QUICKLY) all
	$(PYTHON) -m bench $(BENCH_ARGS)

docs:
	@regress/install.sh test
	@$(MAKE) test-builds
	$(BUILD)/rowcast-pg help properties >docs/properties.md
	$(PYTHON) -m pages

# Testing

test:
	@regress/install.sh test
	@$(MAKE) test-unit test-scenarios

# Also against the other server and client library that install.sh gets from conda-forge.
test-builds:
	@+$(QUICKLY) all
	@+for other in $(wildcard $(CACHE)/pg*/bin/pg_config); do $(QUICKLY) plugin PG_CONFIG=$$other || exit 1; done
	@+for home in $(wildcard $(CACHE)/mysql84); do \
		$(QUICKLY) $(BUILD)/oracle/rowcast-mysql BUILD=$(BUILD)/oracle MYSQL_CONFIG=$$home/bin/mysql_config \
			LDFLAGS="-Wl,-rpath,$$home/lib" || exit 1; \
	done

test-unit:
	@+$(QUICKLY) run-unit-tests
	@+$(QUICKLY) run-unit-tests BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)'

$(BUILD)/unit/%: $(call objects,regress/unit/%.c $(UNIT_SUPPORT) $(filter-out %/main.c,$(SIDECAR)) $(SHARED))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(SIDECAR_LIBS)

run-unit-tests: $(patsubst regress/%.c,$(BUILD)/%,$(UNIT_TESTS))
	@for program in $^; do echo $$program; $$program || exit 1; done

# Tests wait for servers much of the time, so two parts run side by side, each with its own.
test-scenarios: test-builds
ifdef PYTEST_ARGS
	$(QUICK_TESTS) $(PYTEST_ARGS)
else
	@+$(MAKE) -j2 --output-sync=target $(TEST_PARTS)
endif

test-part-1:
	$(QUICK_TESTS) $(addprefix --ignore=,$(PART_2) $(PART_3))

test-part-2 test-part-3: test-part-%:
	$(QUICK_TESTS) $(PART_$*)

test-long:
	@regress/install.sh test jdbc-sink flink
	@$(MAKE) test-builds
	$(PYTHON) -m pytest -m long $(PYTEST_ARGS)

chaos:
	@regress/install.sh test
	@+$(QUICKLY) all
	$(PYTHON) -m chaos $(CHAOS_ARGS)

include regress/fuzz/fuzz.mk

# Checking

format:
	clang-format -i $(ALL_C) $(HEADERS)
	$(VENV)/ruff format

lint:
	@regress/install.sh lint
	@clang-format --dry-run --Werror $(ALL_C) $(HEADERS)
	@+$(QUICKLY) lint-c
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy
	shellcheck --external-sources $(SCRIPTS)

lint-c: $(patsubst %.c,$(BUILD)/lint/%.ok,$(ALL_C))

# The server's headers name a type `text`, and its callbacks have fixed signatures.
$(BUILD)/lint/pg_decoder/plugin/%.ok $(BUILD)/lint/regress/plugin/%.ok: FOLDER_FLAGS = -std=gnu11 \
	-isystem $(shell $(PG_CONFIG) --includedir-server) -Wno-shadow -Wno-unused-parameter

$(BUILD)/lint/%.ok: %.c $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -O2 -Werror -c -o /dev/null $<
	clang-tidy --quiet $< -- $(COMPILE_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
