# Each NAME.java here, whose class is NAME in camel case, is run by the script java_NAME.
JAVA_SOURCES := $(wildcard samples/java/*.java)
JAVA_SAMPLES := $(addprefix $(BUILD)/samples/java_,\
	$(filter-out Workload,$(basename $(notdir $(JAVA_SOURCES)))))
JAVA_CLASSES = $(BUILD)/samples/classes

ifneq ($(shell command -v javac),)
samples: $(JAVA_SAMPLES) $(JAVA_SAMPLES:=_fixed)
endif

$(JAVA_CLASSES)/Workload.class: $(JAVA_SOURCES)
	javac --release 11 -d $(@D) $^

# $(1) is the value of the property "fixed".
java_launcher = printf '\#!/bin/sh\nexec java -Dfixed=%s -cp "$${0%%/*}/classes" %s "$$@"\n' $(1) \
	$$(echo $* | sed -E 's/(^|_)(.)/\U\2/g') >$@ && chmod +x $@

$(JAVA_SAMPLES): $(BUILD)/samples/java_%: $(JAVA_CLASSES)/Workload.class
	$(call java_launcher,false)

$(JAVA_SAMPLES:=_fixed): $(BUILD)/samples/java_%_fixed: $(JAVA_CLASSES)/Workload.class
	$(call java_launcher,true)
