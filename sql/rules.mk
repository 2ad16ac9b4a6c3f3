# The SQL is compiled in. The named queries are joined, with a form feed after each.
$(BUILD)/sql/db_file.o: sql/tables.sql sql/views.sql
$(BUILD)/sql/migration.o: $(wildcard sql/migrations/*.sql)
$(BUILD)/sql/named_queries.o: $(BUILD)/queries.sql

$(BUILD)/queries.sql: $(call find,sql/queries,*.sql) sql/queries
	@mkdir -p $(@D)
	@for query in $(filter %.sql,$^); do cat $$query; printf '\f'; done >$@

.PHONY: install-clickhouse

install: install-clickhouse

install-clickhouse:
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/c2cdb/clickhouse" sql/clickhouse/*.sql
