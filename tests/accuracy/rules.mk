# make accuracy [ONLY="workload ..."] [RUNS=10] [KEEP=1]; tests/accuracy/run explains them.
ACCURACY_SOURCES := $(wildcard tests/accuracy/*.c)
ACCURACY_PROGRAMS := $(foreach level,O0 O2,$(addprefix $(BUILD)/accuracy/$(level),.shared .fixed))

.PHONY: accuracy

# Where a loop lies in the code can change its time by a quarter, so twins are aligned alike.
$(ACCURACY_PROGRAMS): $(ACCURACY_SOURCES) tests/accuracy/workloads.h samples/workload.h
	@mkdir -p $(@D)
	$(CC) -I. -g -$(basename $(@F)) $(if $(filter %.fixed,$@),-DFIXED) -fopenmp -pthread \
		-falign-functions=64 -o $@ $(ACCURACY_SOURCES)

accuracy: all $(ACCURACY_PROGRAMS)
	@tests/accuracy/run $(BUILD) $(ONLY)
