# Tests that need root, a whole machine or another CPU. See README.md in this folder.
GUEST_SUITES = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/guest/test_*.c))
GUEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/guest/programs/*.c))
GUEST_MODULES = $(patsubst %.c,$(BUILD)/%.ko,$(wildcard tests/guest/modules/*.c))
GUEST_SAMPLES = $(foreach name,false_sharing first_touch,$(BUILD)/samples/$(name) $(BUILD)/samples/$(name)_fixed)
GUEST_FILES = $(PROGRAM) $(HEAP_LIBRARY) $(GUEST_SUITES) $(GUEST_PROGRAMS) $(GUEST_MODULES) $(GUEST_SAMPLES)
GUEST_COMMAND = tests/run $(GUEST_SUITES)
FOREIGN ?= $(BUILD)/foreign
GUEST_KERNEL = $(FOREIGN)/kernel

.PHONY: guest-programs test-guest

guest-programs: $(GUEST_KERNEL)/vmlinuz $(GUEST_FILES)

test-guest: guest-programs
	@tests/guest/boot $(GUEST_KERNEL)/vmlinuz '$(GUEST_COMMAND)' $(GUEST_FILES) tests/run

$(GUEST_KERNEL)/vmlinuz:
	@tests/guest/fetch-kernel $(@D)

$(GUEST_SUITES): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK) -lcmocka

$(GUEST_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) -I. -D_GNU_SOURCE -pthread -o $@ $<

$(GUEST_MODULES): $(BUILD)/%.ko: %.c $(GUEST_KERNEL)/vmlinuz
	@tests/guest/build-module $(GUEST_KERNEL) $< $@
