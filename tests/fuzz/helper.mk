$(BUILD)/targets/helper: $(filter-out %/main.o,$(call objects,helper tests/fuzz/helper))
$(BUILD)/targets/helper: LIBS := -lsqlite3
$(BUILD)/targets/helper: WRAPPED := openat mkdirat unlinkat renameat sqlite3_limit
