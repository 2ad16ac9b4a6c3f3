# What checks address recovery against the truth.
STEP_CHECK = $(BUILD)/tests/ticks/step_check

$(STEP_CHECK): %: %.o $(ARCHIVE)
	$(LINK)

test-programs: $(STEP_CHECK)
