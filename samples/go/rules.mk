# Each sample NAME.go here is built as go_NAME.
GO ?= go
GO_SAMPLES := $(addprefix $(BUILD)/samples/go_,\
	$(filter-out workload twin_%,$(basename $(notdir $(wildcard samples/go/*.go)))))

# Go refuses to build without a cache, and there may be no home folder to hold it.
go_build = GOCACHE=$${GOCACHE:-$(abspath $(BUILD))/go-cache} $(GO) build -o $@ $^

ifneq ($(shell command -v $(GO)),)
samples: $(GO_SAMPLES) $(GO_SAMPLES:=_fixed)
endif

$(GO_SAMPLES): $(BUILD)/samples/go_%: samples/go/%.go samples/go/workload.go samples/go/twin_plain.go
	$(go_build)

$(GO_SAMPLES:=_fixed): $(BUILD)/samples/go_%_fixed: samples/go/%.go samples/go/workload.go \
		samples/go/twin_fixed.go
	$(go_build)
