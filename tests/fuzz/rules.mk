# `make fuzz` runs each target for FUZZ_SECONDS; `make fuzz-NAME` runs one. It needs clang.
# The corpus grows in $(BUILD)/fuzz/corpus, and an input that fails is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_FLAGS = -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(call find,tests/fuzz,fuzz_*.c))
FUZZ_RUNS = $(addprefix fuzz-,$(FUZZ_NAMES))
FUZZ_PROGRAMS = $(addprefix $(BUILD)/tests/fuzz/fuzz_,$(FUZZ_NAMES))
FUZZ_SEEDER = $(BUILD)/tests/fuzz/seed
FUZZED := $(call objects,$(filter-out collect/decode/x86%,$(call find,collect/perfdata collect/decode,*.c)) \
	$(addprefix collect/,resolve/heap_log.c resolve/symbols.c resolve/elf_file.c record/host.c \
		record/pmu.c record/machine.c))

.PHONY: fuzz fuzz-programs fuzz-instrumented $(FUZZ_RUNS)

fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz-%: fuzz-programs
	$(FUZZ_BUILD)/tests/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$*

fuzz-programs:
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_FLAGS)' fuzz-instrumented

fuzz-instrumented: $(FUZZ_PROGRAMS) $(FUZZ_SEEDER)
	$(FUZZ_SEEDER) $(BUILD)/corpus

$(FUZZ_PROGRAMS): %: %.o $(FUZZED)
	$(LINK) -fsanitize=fuzzer

$(FUZZ_SEEDER): %: %.o $(FUZZED) \
		$(call objects,$(addprefix tests/support/,builder.c builder_machine.c repack.c))
	$(LINK)
