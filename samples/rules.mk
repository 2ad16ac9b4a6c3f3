# Each sample is built as NAME and, with FIXED defined, as NAME_fixed. They are workloads to be
# measured, so the program's own CFLAGS, such as sanitizers, do not apply.
SAMPLE_FLAGS ?= -O2 -g
RUSTC ?= rustc

installed = $(shell command -v $(firstword $(1)))
SAMPLE_SOURCES := $(wildcard samples/*.c $(if $(call installed,$(CXX)),samples/*.cpp) \
	$(if $(call installed,$(RUSTC)),samples/*.rs))
SAMPLES := $(foreach name,$(basename $(SAMPLE_SOURCES)),$(BUILD)/$(name) $(BUILD)/$(name)_fixed)

.PHONY: samples demo prerecorded

samples: $(SAMPLES)

test-programs: samples

$(BUILD)/samples:
	@mkdir -p $@

# $(1) is the twin's suffix, $(2) its flag for C and C++, and $(3) for Rust.
define sample_rules
$(BUILD)/samples/%$(1): samples/%.c samples/workload.h | $(BUILD)/samples
	$(CC) $(SAMPLE_FLAGS) $(2) -pthread -o $$@ $$<

$(BUILD)/samples/%$(1): samples/%.cpp samples/workload.h | $(BUILD)/samples
	$(CXX) -std=c++17 $(SAMPLE_FLAGS) $(2) -pthread -o $$@ $$<

$(BUILD)/samples/%$(1): samples/%.rs | $(BUILD)/samples
	MAKEFLAGS= $(RUSTC) --edition 2021 -O -g $(3) -o $$@ $$<
endef

$(eval $(call sample_rules))
$(eval $(call sample_rules,_fixed,-DFIXED,--cfg fixed))

PACKAGES += patch

demo: all $(BUILD)/tests/bench/generate
	@CC='$(CC)' samples/demo $(BUILD)

# Records the database that the demo falls back on. Run it when the format changes.
prerecorded: all
	samples/prerecord $(BUILD)
