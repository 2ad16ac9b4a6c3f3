VERSION = 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wconversion -Wshadow
PROJECT_FLAGS = -std=gnu11 -pthread -D_GNU_SOURCE -DC2CDB_VERSION='"$(VERSION)"' \
	-DBUILD_DIRECTORY='"$(BUILD)"' -I. -Iinclude -I$(BUILD) $(WARNINGS)
LIBRARIES = -lsqlite3 -ldw -lelf -lnuma -lZydis -lbpf -lz -lzstd -liberty -lncursesw -lm -pthread
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES)

# Debian's. The optional ones are for the lint, the benchmark and tests that skip without them.
PACKAGES = gcc g++ libc6-dev libsqlite3-dev libelf-dev libdw-dev libnuma-dev libzydis-dev \
	libbpf-dev zlib1g-dev libzstd-dev libiberty-dev libncurses-dev libcmocka-dev libdebuginfod1 sqlite3 \
	git xz-utils
OPTIONAL_PACKAGES = clang clang-format clang-tidy libclang-rt-dev gcc-aarch64-linux-gnu \
	musl-tools libc6-dev-arm64-cross linux-perf dwarves rustc golang-go postgresql libjemalloc2 libtcmalloc-minimal4 \
	libboost-dev libconcurrentqueue-dev libreaderwriterqueue-dev libtbb-dev \
	curl wget gpg python3 nodejs default-jdk-headless file jq make openssl bzip2 zstd \
	clickhouse-server clickhouse-client tmux chromium poppler-utils zsh man-db time procps

find = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

SOURCES := $(filter-out collect/heap/%,$(call find,collect analyze sql,*.c))
SUPPORT := $(call objects,$(call find,tests/support,*.c))
SUITES := $(patsubst %.c,$(BUILD)/%,$(call find,tests/unit,test_*.c) $(call find,tests/live,test_*.c))
PROGRAM = $(BUILD)/c2cdb
ARCHIVE = $(BUILD)/libc2cdb.a
SUPPORT_ARCHIVE = $(BUILD)/libsupport.a

.PHONY: all test test-programs test-sanitized install dist clean deps deps-all
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAM)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(ARCHIVE): $(call objects,$(SOURCES))
$(SUPPORT_ARCHIVE): $(SUPPORT)
$(ARCHIVE) $(SUPPORT_ARCHIVE):
	@rm -f $@
	$(AR) rcs $@ $^

$(PROGRAM): $(call objects,c2cdb.c $(SOURCES))
	$(LINK)

$(SUITES): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK) -lcmocka

test-programs: all $(SUITES)

test: test-programs
	@tests/run $(SUITES)

test-sanitized:
	$(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZERS)'

install: $(PROGRAM)
	install -D $(PROGRAM) "$(DESTDIR)$(PREFIX)/bin/c2cdb"
	for section in 1 5 7; do \
		install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man$$section" man/*.$$section || exit; \
	done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=c2cdb-$(VERSION)/ -o $(BUILD)/c2cdb-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD)

deps:
	@.ci/install-packages $(PACKAGES)

deps-all:
	@.ci/install-packages $(PACKAGES) $(OPTIONAL_PACKAGES)

# "make -j deps all" must not compile before the compiler is there.
ifneq ($(filter deps%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# A folder with targets of its own keeps them in a rules.mk.
include $(call find,collect analyze sql tests samples man .ci,rules.mk)
-include $(call find,$(addprefix $(BUILD)/,c2cdb.d collect analyze sql tests .ci),*.d)
