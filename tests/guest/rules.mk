# Tests that need root, a whole machine or another CPU. See README.md in this folder.
GUEST_SUITES = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/guest/test_*.c))
GUEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/guest/programs/*.c))
GUEST_MODULES = $(patsubst %.c,$(BUILD)/%.ko,$(wildcard tests/guest/modules/*.c))
GUEST_SAMPLES = $(foreach name,false_sharing first_touch,$(BUILD)/samples/$(name) $(BUILD)/samples/$(name)_fixed)
GUEST_FILES = $(PROGRAM) $(HEAP_LIBRARY) $(GUEST_SUITES) $(GUEST_PROGRAMS) $(GUEST_MODULES) $(GUEST_SAMPLES)
GUEST_COMMAND = tests/run $(GUEST_SUITES)
OPTIONAL_PACKAGES += qemu-system-x86 qemu-user busybox-static cpio libarchive-tools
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

# Suites that need no compiler and no sampling, built for arm64 and run under qemu-user.
ARM64_SUITES = $(addprefix $(BUILD)/arm64/tests/unit/test_,report import spe hardware_quirks \
	record_plan)
ARM64_ROOT = $(abspath $(FOREIGN)/arm64)

.PHONY: arm64-programs test-arm64 $(ARM64_SUITES:=.run)

arm64-programs: $(ARM64_ROOT)/unpacked
	@$(MAKE) all $(ARM64_SUITES) BUILD=$(BUILD)/arm64 PROGRAM=$(BUILD)/arm64/c2cdb.arm64 \
		CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' AR=aarch64-linux-gnu-ar \
		CFLAGS='-O1 -Werror' LDFLAGS=
	@tests/guest/emulate $(ARM64_ROOT) $(BUILD)/arm64/c2cdb.arm64 $(BUILD)/arm64/c2cdb

test-arm64: $(ARM64_SUITES:=.run)

$(ARM64_SUITES:=.run): %.run: arm64-programs
	@tests/guest/emulate $(ARM64_ROOT) $* $*.emulated
	@tests/run $*.emulated

# Absolute links would lead out of the folder.
$(ARM64_ROOT)/unpacked:
	@rm -rf $(@D)
	@.ci/unpack-packages $(@D) arm64 $(filter %-dev,$(PACKAGES))
	@find $(@D) -type l -lname '/*' -exec sh -c 'ln -sfn "$$0$$(readlink "$$1")" "$$1"' $(@D) {} \;
	@touch $@
