# Scripts that run the workloads for Java and Node as families, where those are installed.
runtime_programs = $(addprefix $(BUILD)/accuracy/$(1).O2.,shared split unshared)

accuracy-programs: $(if $(shell command -v javac),$(call runtime_programs,java)) \
	$(if $(shell command -v node),$(call runtime_programs,node))

$(BUILD)/accuracy/classes/JavaWorkloads.class: tests/accuracy/workloads/JavaWorkloads.java
	javac -d $(@D) $<

$(call runtime_programs,java): $(BUILD)/accuracy/java.O2.%: $(BUILD)/accuracy/classes/JavaWorkloads.class
	printf '#!/bin/sh\nexec java -Dtwin=$* -cp "%s" JavaWorkloads "$$@"\n' '$(abspath $(<D))' >$@
	chmod +x $@

$(call runtime_programs,node): $(BUILD)/accuracy/node.O2.%: tests/accuracy/workloads/node.js
	@mkdir -p $(@D)
	printf '#!/bin/sh\nTWIN=$* exec node "%s" "$$@"\n' '$(abspath $<)' >$@
	chmod +x $@
