PREFIX ?= /usr/local
PG_CONFIG ?= pg_config
MYSQL_CONFIG ?= mysql_config
CFLAGS ?= -O2 -g -flto=auto

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wvla \
	$(UNUSED)
LANGUAGE = -std=c11 -D_GNU_SOURCE -Ishared
SANITIZERS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# Asked for only when needed, since `make demo` starts on a machine that has none of them.
CORE_LIBS = -lpcre2-8 -lz
RUNTIME_PACKAGES = rdkafka json-c libcurl
RUNTIME_LIBS = $(shell pkg-config --libs $(RUNTIME_PACKAGES)) -lavro -pthread $(CORE_LIBS)
LIBRARY_HEADERS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(RUNTIME_PACKAGES) libpq))
MYSQL_HEADERS = $(patsubst -I%,-isystem %,$(shell $(MYSQL_CONFIG) --include))
MYSQL_LIBS = $(filter -L% -lmariadb -lmysqlclient,$(shell $(MYSQL_CONFIG) --libs))
SIDECAR_LIBS = -lzstd $(RUNTIME_LIBS)
PLUGIN_BUILD = build/pg$(shell $(PG_CONFIG) --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
PLUGIN_MAKE = $(MAKE) -C $(PLUGIN_BUILD) -f $(CURDIR)/pg_decoder/plugin/Makefile PG_CONFIG=$(PG_CONFIG)
CACHE = $(shell regress/install.sh --print-cache)
VENV = $(CACHE)/venv/bin
PYTHON = PYTHONPATH=regress $(VENV)/python
JOBS = -j$(shell nproc)

CORE = $(wildcard shared/core/*.c)
RUNTIME = $(wildcard shared/runtime/*.c)
RELAY = $(wildcard pg_decoder/relay/*.c)
SIDECAR = $(wildcard mysql_sidecar/*.c)
PLUGIN = $(wildcard pg_decoder/plugin/*.c)
UNIT_TESTS = $(wildcard regress/unit/test_*.c)
UNIT_SUPPORT = $(filter-out $(UNIT_TESTS),$(wildcard regress/unit/*.c))
PORTABLE_C = $(CORE) $(RUNTIME) $(RELAY) $(SIDECAR) $(UNIT_TESTS) $(UNIT_SUPPORT)
HEADERS = $(wildcard shared/*/*.h pg_decoder/*.h pg_decoder/*/*.h mysql_sidecar/*.h regress/unit/*.h)
SCRIPTS = .ci/run $(wildcard regress/*.sh examples/*.sh)

.PHONY: all plugin install clean demo demo-kafka test test-builds test-unit test-scenarios test-long \
	bench docs format lint lint-c
.SECONDARY:
MAKEFLAGS += --no-print-directory

all: build/rowcast-pg build/rowcast-mysql plugin

plugin:
	@mkdir -p $(PLUGIN_BUILD)
	+$(PLUGIN_MAKE)

build/rowcast-pg: $(patsubst %.c,build/release/%.o,$(RELAY) $(RUNTIME) $(CORE))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libpq) $(RUNTIME_LIBS)

build/rowcast-mysql: $(patsubst %.c,build/release/%.o,$(SIDECAR) $(RUNTIME) $(CORE))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MYSQL_LIBS) $(SIDECAR_LIBS)

build/release/mysql_sidecar/%.o build/sanitized/mysql_sidecar/%.o build/lint/mysql_sidecar/%.ok: \
	LIBRARY_HEADERS += $(MYSQL_HEADERS) -Wno-unused-parameter

build/release/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(LIBRARY_HEADERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# cmocka hands each test a state that few of them use.
build/release/regress/%.o build/sanitized/regress/%.o build/lint/regress/%.ok: \
	UNUSED = -Wno-unused-parameter

build/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(LIBRARY_HEADERS) $(SANITIZERS) -MMD -MP -c -o $@ $<

-include $(wildcard build/*/*/*.d build/*/*/*/*.d)

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin build/rowcast-pg build/rowcast-mysql
	install -D -m 644 docs/frames.avsc $(DESTDIR)$(PREFIX)/share/rowcast/frames.avsc
	+$(PLUGIN_MAKE) install DESTDIR=$(abspath $(DESTDIR))

clean:
	rm -rf build

demo:
	@regress/install.sh demo
	@$(MAKE) -s $(JOBS) all
	@examples/demo.sh

demo-kafka:
	@regress/install.sh demo kafka
	@$(MAKE) -s $(JOBS) all
	@examples/demo-kafka.sh

test:
	@regress/install.sh test
	@$(MAKE) -s $(JOBS) test-builds $(UNIT_PROGRAMS)
	@$(MAKE) test-unit test-scenarios

UNIT_PROGRAMS = $(foreach flavour,release sanitized,$(UNIT_TESTS:%.c=build/$(flavour)/%))

build/release/regress/unit/test_%: build/release/regress/unit/test_%.o $(patsubst %.c,build/release/%.o,$(UNIT_SUPPORT) $(CORE))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(CORE_LIBS)

build/sanitized/regress/unit/test_%: build/sanitized/regress/unit/test_%.o $(patsubst %.c,build/sanitized/%.o,$(UNIT_SUPPORT) $(CORE))
	$(CC) $(SANITIZERS) -o $@ $^ -lcmocka $(CORE_LIBS)

test-unit: $(UNIT_PROGRAMS)
	@for program in $^; do echo $$program; $$program || exit 1; done

# The plugin is also built for the newer server that install.sh gets from conda-forge.
test-builds: all
	@for other in $(wildcard $(CACHE)/pg*/bin/pg_config); do $(MAKE) plugin PG_CONFIG=$$other || exit 1; done

test-scenarios: test-builds
	$(PYTHON) -m pytest -m 'not long' $(PYTEST_ARGS)

test-long:
	@regress/install.sh test
	@$(MAKE) -s $(JOBS) test-builds
	$(PYTHON) -m pytest -m long $(PYTEST_ARGS)

bench:
	@regress/install.sh bench
	@$(MAKE) -s $(JOBS) all
	$(PYTHON) -m bench $(BENCH_ARGS)

docs: build/rowcast-pg
	build/rowcast-pg help properties >docs/properties.md

format:
	clang-format -i $(PORTABLE_C) $(PLUGIN) $(HEADERS)
	$(VENV)/ruff format

lint:
	@regress/install.sh lint
	clang-format --dry-run --Werror $(PORTABLE_C) $(PLUGIN) $(HEADERS)
	@$(MAKE) -s $(JOBS) lint-c
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy
	shellcheck --external-sources $(SCRIPTS)

lint-c: $(patsubst %.c,build/lint/%.ok,$(PORTABLE_C) $(PLUGIN))

LINT_FLAGS = $(LANGUAGE) $(WARNINGS) $(LIBRARY_HEADERS)
build/lint/pg_decoder/plugin/%.ok: LINT_FLAGS = -std=gnu11 -D_GNU_SOURCE -Ishared \
	-isystem $(shell $(PG_CONFIG) --includedir-server) $(WARNINGS) -Wno-unused-parameter -Wno-shadow

build/lint/%.ok: %.c $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(LINT_FLAGS) -O2 -Werror -c -o /dev/null $<
	clang-tidy --quiet $< -- $(LINT_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
