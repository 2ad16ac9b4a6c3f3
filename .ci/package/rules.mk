# What the build needs, and the two packages. Both are made on Debian, whose files name the notices.
PORTABLE_NAME = c2cdb-$(VERSION)-linux-$(shell uname -m)
PORTABLE = $(BUILD)/$(PORTABLE_NAME).tar.gz

.PHONY: portable deb

$(call objects,c2cdb.c $(SOURCES)) $(HEAP_LIBRARY): | $(BUILD)/requirements.met

$(BUILD)/requirements.met:
	@.ci/package/requirements $(CC) $(CPPFLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/portable/c2cdb: $(call objects,c2cdb.c $(SOURCES) .ci/package/locale.c)
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=setlocale

$(BUILD)/portable/launcher: .ci/package/launcher.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) -Os -static -s -o $@ $<

portable: all $(BUILD)/portable/c2cdb $(BUILD)/portable/launcher
	rm -rf $(BUILD)/portable/$(PORTABLE_NAME)
	$(MAKE) install DESTDIR= PREFIX=$(BUILD)/portable/$(PORTABLE_NAME)
	.ci/package/portable $(BUILD)/portable $(PORTABLE_NAME) $(PORTABLE)

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	.ci/package/deb $(BUILD) $(VERSION)
