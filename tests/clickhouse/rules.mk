.PHONY: test-clickhouse

test-clickhouse: all
	@tests/clickhouse/run $(BUILD)
