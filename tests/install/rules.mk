.PHONY: test-install

test-install: dist portable deb
	@tests/install/run $(BUILD)/c2cdb-$(VERSION).tar.gz
	@tests/install/packages $(PORTABLE) $(BUILD)/c2cdb_$(VERSION)_*.deb
