# Apart from "make test", which then needs no JVM. NEWER_JAVA is the java of a JDK 25 or later.
RUNTIME_SUITE = $(BUILD)/tests/runtimes/test_runtimes
RUNTIME_CLASSES = $(BUILD)/tests/runtimes/classes

.PHONY: test-runtimes

test-runtimes: all samples $(RUNTIME_SUITE) $(if $(shell command -v javac),$(RUNTIME_CLASSES)/Churn.class)
	@tests/run $(RUNTIME_SUITE)

# Churn's use of Unsafe is meant.
$(RUNTIME_CLASSES)/Churn.class: $(wildcard tests/runtimes/*.java)
	javac -XDignore.symbol.file -d $(@D) $^

$(RUNTIME_SUITE): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(LINK) -lcmocka
