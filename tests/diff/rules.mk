COUNTERS = $(addprefix $(BUILD)/tests/diff/counters_,PLAIN RARER MOVED)

$(BUILD)/tests/live/test_diff: | $(COUNTERS) samples

$(COUNTERS): $(BUILD)/tests/diff/counters_%: tests/diff/counters.c samples/workload.h
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) -D$* -I. -pthread -o $@ $<
