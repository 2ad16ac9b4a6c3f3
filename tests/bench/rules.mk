# README.md here has the figures. PARTS narrows bench-import, as import.sh explains.
.PHONY: bench bench-import bench-recovery

# One at a time, also under -j: each needs the whole machine.
bench:
	@for part in import timer heap recovery; do $(MAKE) -s bench-$$part || exit; done

bench-import: all samples $(BUILD)/tests/bench/generate
	@tests/bench/import.sh $(BUILD) $(PARTS)

bench-recovery: all
	@BUILD=$(BUILD) tests/bench/recovery.sh
