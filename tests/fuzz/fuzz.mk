# `make fuzz` gives each target SECONDS of CPU time. ONLY names targets.
SECONDS ?= 600
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_PROGRAMS := $(addprefix $(BUILD)/targets/,$(FUZZ_TARGETS))

# Clang does not define the macro, and its check of pointers also refuses NULL + 0, which is harmless.
FUZZ_MODE := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer -D__SANITIZE_ADDRESS__
# Spelt one way, however BUILD is, since the compiler's lists of headers name their targets by it.
FUZZ_BUILD := $(patsubst $(CURDIR)/%,%,$(BUILD))/fuzz
FUZZ_MAKE = $(MAKE) -s -j$$(nproc) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -gline-tables-only' MODE='$(FUZZ_MODE)' WARNINGS=

.PHONY: fuzz fuzz-programs coverage
fuzz: fuzz-programs
	@tests/fuzz/run $(FUZZ_BUILD) $(SECONDS) $(or $(ONLY),$(FUZZ_TARGETS))

fuzz-programs:
	@scripts/install-packages build python3 clang libclang-rt-dev llvm
	@$(FUZZ_MAKE) $(addprefix $(FUZZ_BUILD)/targets/,$(or $(ONLY),$(FUZZ_TARGETS)))

coverage:
	@scripts/install-packages build demo test clang libclang-rt-dev llvm
	@tests/fuzz/coverage $(BUILD)/coverage tests/*.bats

# The rest is for the make that FUZZ_MAKE starts.
$(FUZZ_PROGRAMS): $(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(call objects,tests/fuzz/common) $(SHARED)
	@mkdir -p $(@D)
	$(CC) -fsanitize=fuzzer,address,undefined -Wl,--gc-sections $(WRAPPED:%=-Wl,--wrap=%) -o $@ \
		$(filter %.o,$^) $(SHARED) $(LIBS) -lunistring -lm

# The mutator's own branches would only distract from the target's.
$(call objects,tests/fuzz/common): override MODE :=

FUZZ_WORKERS := $(addprefix $(BUILD)/targets/,lisp components ainl)
$(FUZZ_WORKERS): $(call objects,tests/fuzz/worker) $(BUILD)/obj/embedded/modules.o $(BUILD)/obj/tracked_budget.o \
	$(filter-out $(patsubst %,$(BUILD)/obj/worker/%.o,main zygote sandbox memory),$(call objects,worker worker/* worker/*/*))
$(FUZZ_WORKERS): LIBS := -lpcre2-8 -lgmp -lnettle
$(FUZZ_WORKERS): WRAPPED := _exit mmap clock_gettime nanosleep random_fill uuid_new budget_check_clock heap_alloc heap_sweep

$(BUILD)/obj/tracked_budget.o: $(BUILD)/obj/lib/budget.o
	objcopy --redefine-sym realloc=machine_realloc --redefine-sym free=machine_free $< $@

$(BUILD)/targets/service: $(call objects,tests/fuzz/service) $(patsubst %,$(BUILD)/obj/embedded/%.o,console schema) \
	$(patsubst %,$(BUILD)/obj/%/renamed_main.o,gateway broker broker/store) \
	$(filter-out %/main.o,$(call objects,gateway broker broker/egress adapters broker/store broker/store/sqlite))
$(BUILD)/targets/service: LIBS := -lmicrohttpd -lcurl -lnettle -levent_core -ljson-c -lsqlite3 -lseccomp
$(BUILD)/targets/service: WRAPPED := event_base_new event_base_dispatch curl_multi_add_handle sqlite_open_here

$(BUILD)/obj/%/renamed_main.o: $(BUILD)/obj/%/main.o
	objcopy --redefine-sym main=$(notdir $*)_main $< $@

$(BUILD)/targets/data: $(BUILD)/obj/worker/signature.o
$(BUILD)/targets/data: LIBS := -levent_core -ljson-c

include $(wildcard $(FUZZ_TARGETS:%=tests/fuzz/%.mk))
