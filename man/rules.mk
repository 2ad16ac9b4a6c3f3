.PHONY: install-completions

install: install-completions

install-completions:
	install -D -m 644 man/completions/c2cdb.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/c2cdb"
	install -D -m 644 man/completions/_c2cdb "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_c2cdb"
