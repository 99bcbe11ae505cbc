$(BUILD)/targets/command: $(filter-out %/main.o,$(call objects,cli cli/*)) $(BUILD)/obj/embedded/samples.o
$(BUILD)/targets/command: LIBS := -lnettle -ljson-c
$(BUILD)/targets/command: WRAPPED := fatal local_client_send
