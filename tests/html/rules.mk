# Apart from "make test", which then needs no browser. CHROMIUM names one that is not on PATH.
PAGE_SUITE = $(BUILD)/tests/html/test_page

.PHONY: test-html

test-html: all $(PAGE_SUITE) $(BUILD)/tests/bench/generate
	@tests/run $(PAGE_SUITE)

$(PAGE_SUITE): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK) -lcmocka
