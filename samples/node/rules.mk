# Each NAME.js here is run by the script node_NAME. Node lists its compiled functions' names in
# /tmp/perf-PID.map only if NODE_OPTIONS has --perf-basic-prof.
NODE_SAMPLES := $(addprefix $(BUILD)/samples/node_,\
	$(filter-out workload,$(basename $(notdir $(wildcard samples/node/*.js)))))

samples: $(NODE_SAMPLES) $(NODE_SAMPLES:=_fixed)

# $(1) is the value of FIXED.
node_launcher = printf '\#!/bin/sh\nFIXED=%s exec node "%s" "$$@"\n' $(1) '$(abspath $<)' >$@ && \
	chmod +x $@

$(NODE_SAMPLES): $(BUILD)/samples/node_%: samples/node/%.js | $(BUILD)/samples
	$(call node_launcher,0)

$(NODE_SAMPLES:=_fixed): $(BUILD)/samples/node_%_fixed: samples/node/%.js | $(BUILD)/samples
	$(call node_launcher,1)
