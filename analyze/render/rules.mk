$(BUILD)/analyze/render/html.o: $(wildcard analyze/render/page/*)
