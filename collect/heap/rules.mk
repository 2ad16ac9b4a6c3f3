# The library that record --heap preloads. It runs inside other people's programs, so it takes no
# instrumentation from CFLAGS, is always optimized, and needs no function that musl or an old glibc
# lacks. Its symbol table has pages of its own, since objects_withdraw writes to it.
HEAP_LIBRARY = $(BUILD)/libc2cdb-heap.so
HEAP_FLAGS = $(filter-out -fsanitize% -fno-sanitize% --coverage -fprofile%,$(CFLAGS) $(LDFLAGS)) \
	-O2 -fPIC -fno-plt -fvisibility=hidden -fasynchronous-unwind-tables -fno-stack-protector \
	-U_FORTIFY_SOURCE $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics) \
	-shared -static-libgcc -Wl,-z,now,-z,separate-code

.PHONY: install-heap

all: $(HEAP_LIBRARY)
install: install-heap

$(HEAP_LIBRARY): $(wildcard collect/heap/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(HEAP_FLAGS) -o $@ $(filter %.c,$^)

install-heap: $(HEAP_LIBRARY)
	install -D -m 644 $< "$(DESTDIR)$(PREFIX)/lib/c2cdb/$(<F)"
