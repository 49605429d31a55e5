# The plugin, built with PGXS. `make -f` from another folder builds there.
PG_CONFIG ?= pg_config
PLUGIN := $(dir $(abspath $(firstword $(MAKEFILE_LIST))))
SHARED := $(abspath $(PLUGIN)../../shared)

MODULE_big = rowcast
EXTENSION_FILES = $(wildcard $(PLUGIN)../../sql/rowcast.control $(PLUGIN)../../sql/rowcast--*.sql)
OBJS = $(notdir $(patsubst %.c,%.o,$(wildcard $(PLUGIN)*.c $(SHARED)/core/*.c) $(EXTRA_SOURCES)))
PG_CPPFLAGS = -I$(SHARED) -D_GNU_SOURCE -idirafter $(PLUGIN)fallback
SHLIB_LINK = -lpcre2-8 -lz -lcrypto -lm -Wl,--version-script=$(PLUGIN)exports.map $(EXTRA_LDFLAGS)
override with_llvm = no
vpath %.c $(PLUGIN) $(SHARED)/core $(dir $(EXTRA_SOURCES))

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# The server's own flags forbid C99 declarations, and may name a compiler or warnings that this
# machine lacks. The three -f flags are those that its headers rely on.
CC = gcc
override CFLAGS = -O2 -g -fPIC -flto=auto -fno-semantic-interposition -std=gnu11 \
	-fno-plt --param=max-inline-insns-auto=80 --param=inline-unit-growth=200 \
	-fno-strict-aliasing -fwrapv -fexcess-precision=standard \
	-Wall -Wextra -Wno-unused-parameter $(EXTRA_CFLAGS)

$(OBJS): $(wildcard $(PLUGIN)*.h $(PLUGIN)../*.h $(SHARED)/core/*.h)

# PGXS looks for these only beside the Makefile.
.PHONY: install-extension
install: install-extension
install-extension:
	install -D -m 644 -t '$(DESTDIR)$(datadir)/extension' $(EXTENSION_FILES)
