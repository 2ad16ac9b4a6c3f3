# The library that record --heap preloads. It runs inside other people's programs, so it takes no
# instrumentation from CFLAGS and is always optimized. libgcc is linked in so that it loads nothing.
HEAP_LIBRARY = $(BUILD)/libc2cdb-heap.so
HEAP_FLAGS = $(filter-out -fsanitize% -fno-sanitize% --coverage -fprofile%,$(CFLAGS) $(LDFLAGS)) \
	-O2 -fPIC -fno-plt -fvisibility=hidden -fasynchronous-unwind-tables -shared -static-libgcc -Wl,-z,now

.PHONY: install-heap

all: $(HEAP_LIBRARY)
install: install-heap

$(HEAP_LIBRARY): $(wildcard collect/heap/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(HEAP_FLAGS) -o $@ $(filter %.c,$^) -ldl

install-heap: $(HEAP_LIBRARY)
	install -D -m 644 $< "$(DESTDIR)$(PREFIX)/lib/c2cdb/$(<F)"
