$(BUILD)/targets/remote: $(call objects,tests/fuzz/remote) \
	$(filter-out %/main.o,$(call objects,broker broker/egress adapters))
$(BUILD)/targets/remote: LIBS := -lcurl -lnettle -levent_core -ljson-c
$(BUILD)/targets/remote: WRAPPED := socket
