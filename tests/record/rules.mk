# Not position-independent, so that a watchpoint can be given an address from nm.
$(BUILD)/tests/record/subject: tests/record/subject.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O1 -g -no-pie -pthread -o $@ $<

test-programs: $(BUILD)/tests/record/subject
