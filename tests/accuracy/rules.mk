# make accuracy [ONLY="workload ..."] [LEVELS="O0 O2"] [RUNS=10] [KEEP=1]; see README.md here.
ACCURACY = $(BUILD)/accuracy
ACCURACY_FAMILIES := $(notdir $(wildcard tests/accuracy/workloads/*.c tests/accuracy/workloads/*.cpp))
ACCURACY_PROGRAMS := $(foreach family,$(basename $(ACCURACY_FAMILIES)),$(foreach level,O0 O2, \
	$(addprefix $(ACCURACY)/$(family).$(level),.shared .split .unshared)))
ACCURACY_HEADERS = tests/accuracy/workloads.h samples/workload.h

.PHONY: test-patches patch-programs accuracy accuracy-programs

$(ACCURACY)/main.o: tests/accuracy/main.c $(ACCURACY_HEADERS)
	@mkdir -p $(@D)
	$(CC) -I. -g -O2 -c -o $@ $<

# $(1) is the file of workloads.
define accuracy_rules
$(ACCURACY)/$(basename $(1)).%: tests/accuracy/workloads/$(1) $(ACCURACY)/main.o tests/accuracy/compile
	CC='$(CC)' CXX='$(CXX)' tests/accuracy/compile $$< $$@
endef

$(foreach family,$(ACCURACY_FAMILIES),$(eval $(call accuracy_rules,$(family))))

accuracy-programs: $(ACCURACY_PROGRAMS)

accuracy: all accuracy-programs
	@ONLY='$(ONLY)' tests/accuracy/patches $(BUILD) prepare record check measure; status=$$?; \
		tests/accuracy/run $(BUILD) $(ONLY) && exit $$status

# The families with no false sharing have nothing to patch.
patch-programs: all $(foreach family,$(filter-out negatives queues,$(basename $(ACCURACY_FAMILIES))), \
	$(ACCURACY)/$(family).O2.shared)

test-patches: patch-programs
	@tests/accuracy/patches $(BUILD) prepare record check
