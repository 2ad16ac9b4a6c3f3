VERSION = 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wconversion -Wshadow
PROJECT_FLAGS = -std=gnu11 -pthread -D_GNU_SOURCE -DC2CDB_VERSION='"$(VERSION)"' \
	-DBUILD_DIRECTORY='"$(BUILD)"' -I. -Iinclude -I$(BUILD) $(WARNINGS)
LIBRARIES = -lsqlite3 -ldw -lelf -lnuma -lZydis -lzstd -liberty -lncursesw -lm -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES)

find = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

SOURCES := $(filter-out collect/heap/%,$(call find,collect analyze sql,*.c))
SUPPORT := $(call objects,$(call find,tests/support,*.c))
SUITES := $(patsubst %.c,$(BUILD)/%,$(call find,tests/unit,test_*.c) $(call find,tests/live,test_*.c))
PROGRAM = $(BUILD)/c2cdb
ARCHIVE = $(BUILD)/libc2cdb.a
SUPPORT_ARCHIVE = $(BUILD)/libsupport.a

.PHONY: all test test-programs install clean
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

clean:
	rm -rf $(BUILD)

# A folder with targets of its own keeps them in a rules.mk.
include $(call find,collect analyze sql tests samples man .ci,rules.mk)
-include $(call find,$(BUILD),*.d)
