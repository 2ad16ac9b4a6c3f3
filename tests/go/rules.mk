# Apart from "make test", which then needs no Go. NEWER_GO is a second go to try besides that on PATH.
GO_SUITE = $(BUILD)/tests/go/test_go

.PHONY: test-go

test-go: all samples $(GO_SUITE)
	@tests/run $(GO_SUITE)

$(GO_SUITE): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK) -lcmocka
