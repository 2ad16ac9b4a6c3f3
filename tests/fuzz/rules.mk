# `make fuzz` runs each target under ASan and UBSan for FUZZ_SECONDS; `make fuzz-NAME` runs one.
# The corpus grows in $(BUILD)/fuzz/corpus. An input that fails is left in $(BUILD)/fuzz; give it to
# $(BUILD)/fuzz/tests/fuzz/fuzz_NAME to see the failure again.
# `make test-fuzz` only runs the targets on their seeds, in the ordinary build. All need clang.
FUZZ_SECONDS ?= 600
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(call find,tests/fuzz,fuzz_*.c))
FUZZ_RUNS = $(addprefix fuzz-,$(FUZZ_NAMES))
FUZZ_PROGRAMS = $(addprefix $(BUILD)/tests/fuzz/fuzz_,$(FUZZ_NAMES))

.PHONY: fuzz $(FUZZ_RUNS) fuzz-instrumented fuzz-seeded test-fuzz

fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz-%: fuzz-instrumented
	$(FUZZ_BUILD)/tests/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=15 -close_fd_mask=3 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$*

fuzz-instrumented:
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' \
		fuzz-seeded

fuzz-seeded: $(BUILD)/tests/fuzz/seed $(FUZZ_PROGRAMS)
	$< $(BUILD)/corpus

test-fuzz: fuzz-seeded
	@for name in $(FUZZ_NAMES); do \
		log=$$($(BUILD)/tests/fuzz/fuzz_$$name $(BUILD)/corpus/$$name/* 2>&1) || \
			{ echo "$$log"; exit 1; }; \
		echo "ok   fuzz_$$name"; \
	done

$(FUZZ_PROGRAMS): $(BUILD)/%: %.c $(ARCHIVE)
	@mkdir -p $(@D)
	clang $(PROJECT_FLAGS) $(CFLAGS) -fsanitize=fuzzer -MMD -MP -o $@ $< $(ARCHIVE) $(LIBRARIES)

$(BUILD)/tests/fuzz/fuzz_import: LIBRARIES += -Wl,--wrap=stat

$(BUILD)/tests/fuzz/seed: %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK)
