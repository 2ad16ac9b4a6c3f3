GO_WORKLOADS = $(addprefix $(BUILD)/accuracy/go.O2.,shared split unshared)

ifneq ($(shell command -v $(or $(GO),go)),)
accuracy-programs: $(GO_WORKLOADS)
endif

$(GO_WORKLOADS): tests/accuracy/workloads/go/main.go
	$(go_build)
