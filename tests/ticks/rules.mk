# What checks address recovery and watchpoints against the truth.
STEP_CHECK = $(BUILD)/tests/ticks/step_check
TICK_SUBJECTS = $(addprefix $(BUILD)/tests/ticks/,logged.O0 logged.O2 rare_writer.O0 rare_writer.O2 \
	stripes.O0 stripes.O2)

$(STEP_CHECK): %: %.o $(ARCHIVE)
	$(LINK)

# They are workloads to be measured, so the program's own CFLAGS do not apply.
$(filter %.O0,$(TICK_SUBJECTS)): $(BUILD)/%.O0: %.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O0 -g -pthread -o $@ $<

$(filter %.O2,$(TICK_SUBJECTS)): $(BUILD)/%.O2: %.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -g -pthread -o $@ $<

test-programs: $(STEP_CHECK) $(TICK_SUBJECTS)
