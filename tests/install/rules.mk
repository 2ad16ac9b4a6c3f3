.PHONY: test-install

test-install: dist
	@tests/install/run $(BUILD)/c2cdb-$(VERSION).tar.gz
