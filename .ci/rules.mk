# The lint. FILES="a.c b.h" checks only those.
FILES = c2cdb.c $(call find,include collect analyze sql tests samples .ci,*.[ch]) $(call find,tests samples,*.cpp)
TIDY_TARGETS = $(addprefix tidy/,$(filter-out tests/guest/modules/%,$(filter %.c,$(FILES))))

.PHONY: lint lint-layout lint-format format $(TIDY_TARGETS)

lint: lint-layout lint-format $(TIDY_TARGETS)

lint-layout:
	@.ci/lint-layout c2cdb.c $(call find,include collect analyze sql,*.[ch])

format:
	@clang-format -i $(FILES)

lint-format:
	@clang-format --dry-run --Werror $(FILES)

$(TIDY_TARGETS): tidy/%:
	@$(CC) $(PROJECT_FLAGS) -fopenmp -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) -fno-caret-diagnostics
