.PHONY: test-heap-programs

test-heap-programs: all
	@BUILD=$(BUILD) tests/heap/compare
