# README.md here has the figures. PARTS narrows bench-import, as import.sh explains.
BENCH_PARTS = bench-import bench-timer bench-servers bench-heap bench-recovery

.PHONY: bench $(BENCH_PARTS)

# One at a time, also under -j: each needs the whole machine.
bench:
	@for part in $(BENCH_PARTS); do $(MAKE) -s $$part || exit; done

bench-import: all samples $(BUILD)/tests/bench/generate
	@tests/bench/import.sh $(BUILD) $(PARTS)

bench-timer: $(BUILD)/tests/record/subject

$(BUILD)/tests/bench/echo: tests/bench/echo.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<

bench-servers: $(BUILD)/tests/bench/echo

bench-timer bench-servers bench-heap bench-recovery: bench-%: all samples
	@BUILD=$(BUILD) tests/bench/$*.sh
