# libFuzzer on the parsers, and the plugin under the sanitizers.
FUZZ_SECONDS ?= 1200
FUZZ_TARGETS ?= $(patsubst regress/fuzz/fuzz_%.c,%,$(wildcard regress/fuzz/fuzz_*.c))
FUZZ_BUILD = $(BUILD)/fuzz
# An empty list is a null pointer and a count of 0, and clang takes their sum for an overflow.
FUZZ_FLAGS = $(SANITIZERS) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link \
	-fsanitize-coverage-ignorelist=regress/fuzz/unguided.txt
FUZZ_LIMITS = -max_len=16384 -timeout=60 -rss_limit_mb=2048 -malloc_limit_mb=256

.PHONY: fuzz fuzz-programs test-sanitized

fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS))

fuzz-programs:
	@regress/install.sh fuzz
	@+$(QUICKLY) $(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ_TARGETS)) BUILD=$(FUZZ_BUILD) CC=clang \
		CFLAGS='$(FUZZ_FLAGS)'

# These come first, so that their stand-ins for a server or a file replace the real functions.
$(BUILD)/fuzz_%: $(call objects,regress/fuzz/fuzz_%.c regress/fuzz/support.c regress/fuzz/stand_in_server.c \
		$(filter-out %/main.c,$(SIDECAR)) $(SHARED))
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -Wl,--allow-multiple-definition -o $@ $^ $(SIDECAR_LIBS)

$(FUZZ_BUILD)/seeds:
	@regress/install.sh test
	@+$(QUICKLY) all
	$(PYTHON) -m fuzz.seeds $@

# The corpus stays, so each run goes on from the last.
fuzz-%: fuzz-programs | $(FUZZ_BUILD)/seeds
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzz_$* $(FUZZ_LIMITS) -max_total_time=$(FUZZ_SECONDS) -close_fd_mask=3 \
		-print_final_stats=1 -dict=$(FUZZ_BUILD)/seeds/$*.dict -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/seeds/$*

DISCARDS_BEFORE = table_cache_get table_open index_open SearchSysCache1 get_namespace_name
SANITIZED_BUILD = BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)' EXTRA_CFLAGS='$(SANITIZERS) -fno-lto' \
	EXTRA_SOURCES=$(CURDIR)/regress/plugin/discard_caches.c \
	EXTRA_LDFLAGS='$(DISCARDS_BEFORE:%=-Xlinker --wrap=%)'
# The sanitizers' own memory would fail the tests that measure it.
SANITIZED_TESTS = regress/plugin regress/scenarios/postgres -k 'not volume and not memory and not test_limits and not postgres18'

# Debian's server hangs if the sanitizer starts within a library's call of newlocale(), so an empty
# library starts it first. It is in the cache, which the server's user can read.
EARLY_START = $(CACHE)/early_start.so

# The server frees little before it exits, and takes a backend that aborts for a crash.
test-sanitized:
	@regress/install.sh test
	@gcc -shared -fPIC -fsanitize=address -Wl,-z,initfirst -o $(EARLY_START) -x c /dev/null
	@+for config in $(PG_CONFIG) $(wildcard $(CACHE)/pg*/bin/pg_config); do \
		$(QUICKLY) $(BUILD)/sanitized/rowcast-pg plugin PG_CONFIG=$$config $(SANITIZED_BUILD) || exit 1; \
	done
	ROWCAST_BUILD=$(BUILD)/sanitized \
		ROWCAST_POSTGRES_PRELOAD=$$(gcc -print-file-name=libasan.so):$(EARLY_START) \
		ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 \
		$(QUICK_TESTS) $(or $(PYTEST_ARGS),$(SANITIZED_TESTS))
