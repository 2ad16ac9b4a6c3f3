GENERATOR = $(BUILD)/tests/bench/generate

# The example's samples point at its own functions, each of which must start with its access.
$(BUILD)/tests/bench/generator/example.o: override CFLAGS = -O2 -g -fcf-protection=none

$(GENERATOR): $(call objects,tests/bench/generate.c $(call find,tests/bench/generator,*.c)) \
		$(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK)

test-programs: $(GENERATOR)
