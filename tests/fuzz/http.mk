$(BUILD)/targets/http: $(call objects,tests/fuzz/http tests/fuzz/service) $(patsubst %,$(BUILD)/obj/embedded/%.o,console schema) \
	$(patsubst %,$(BUILD)/obj/%/renamed_main.o,gateway broker broker/store) \
	$(filter-out %/main.o,$(call objects,gateway broker broker/egress adapters broker/store broker/store/sqlite))
$(BUILD)/targets/http: LIBS := -lmicrohttpd -lcurl -lnettle -levent_core -ljson-c -lsqlite3 -lseccomp
$(BUILD)/targets/http: WRAPPED := event_base_new event_base_dispatch curl_multi_add_handle sqlite_open_here MHD_get_daemon_info
