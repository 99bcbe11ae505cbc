# `make` builds, and installs nothing. `make demo` and `make test` first install any missing packages.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2 -Werror
BRANCH_PROTECTION_x86_64 := -fcf-protection=full
BRANCH_PROTECTION_aarch64 := -mbranch-protection=standard
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection -fno-delete-null-pointer-checks \
	$(BRANCH_PROTECTION_$(shell uname -m))
LANGUAGE := -std=c17 -D_GNU_SOURCE -I.
LINKING := -Wl,-z,relro,-z,now,-z,noexecstack,-z,separate-code,--as-needed,--gc-sections

ifdef SANITIZE
MODE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ZYGOTE_LINKING := -pie
else
MODE := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3
# A static program has few mappings, which makes each fork cheaper.
ZYGOTE_LINKING := -static-pie
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))

BIN := $(BUILD)/bin
LIBEXEC := $(BUILD)/libexec/ainl-supervisor
SHARED := $(BUILD)/obj/shared.a
PROGRAMS := $(BIN)/ainl-supervisor $(BIN)/ainl $(BIN)/ainl-store-move \
	$(addprefix $(LIBEXEC)/ainl-,gateway broker store store-postgresql helper zygote)
CONFINEMENT := -lseccomp -lcap

# Only for tests: a copy of the programs whose workers attack their sandbox, and the unit tests.
HOSTILE := $(BUILD)/tests/hostile
HOSTILE_ZYGOTE := $(HOSTILE)/libexec/ainl-supervisor/ainl-zygote
HOSTILE_COPIES := $(filter-out $(HOSTILE_ZYGOTE) %/ainl,$(PROGRAMS:$(BUILD)/%=$(HOSTILE)/%))
UNIT_TESTS := $(BUILD)/tests/unit

.PHONY: all demo test test-system bench test-programs lint clean
all: $(PROGRAMS)

$(BIN)/ainl-supervisor: $(call objects,supervisor supervisor/config) $(BUILD)/obj/embedded/profiles.o $(SHARED)
$(BIN)/ainl-supervisor: LIBS := -levent_core -ljson-c -lunistring -lcap
$(BIN)/ainl: $(call objects,cli cli/*) $(BUILD)/obj/embedded/samples.o $(SHARED)
$(BIN)/ainl: LIBS := -lnettle -ljson-c -lunistring
$(LIBEXEC)/ainl-gateway: $(call objects,gateway) $(BUILD)/obj/embedded/console.o $(SHARED)
$(LIBEXEC)/ainl-gateway: LIBS := -lmicrohttpd -lnettle -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-broker: $(call objects,broker broker/egress adapters) $(SHARED)
$(LIBEXEC)/ainl-broker: LIBS := -lcurl -lnettle -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-store: $(call objects,broker/store broker/store/sqlite) $(BUILD)/obj/embedded/schema.o $(SHARED)
$(LIBEXEC)/ainl-store: LIBS := -lsqlite3 -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-store-postgresql: $(call objects,broker/store broker/store/postgresql) $(BUILD)/obj/embedded/schema.o $(SHARED)
$(LIBEXEC)/ainl-store-postgresql: LIBS := -lpq -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(BIN)/ainl-store-move: $(call objects,broker/store/move) $(BUILD)/obj/embedded/schema.o \
	$(addprefix $(BUILD)/obj/broker/store/,migrate.o postgresql/database.o postgresql/link.o) $(SHARED)
$(BIN)/ainl-store-move: LIBS := -lpq -lsqlite3 -levent_core -lunistring
$(LIBEXEC)/ainl-helper: $(call objects,helper) $(SHARED)
$(LIBEXEC)/ainl-helper: LIBS := -lsqlite3 -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-zygote: $(call objects,worker worker/* worker/*/*) $(BUILD)/obj/embedded/modules.o $(SHARED)
$(LIBEXEC)/ainl-zygote: LIBS := -lpcre2-8 -lgmp -lnettle -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-zygote $(HOSTILE_ZYGOTE): PIE := $(ZYGOTE_LINKING)
$(HOSTILE_ZYGOTE): $(call objects,tests/hostile) $(patsubst %,$(BUILD)/obj/worker/%.o,zygote sandbox memory) $(SHARED)
$(HOSTILE_ZYGOTE): LIBS := -lunistring $(CONFINEMENT)
$(UNIT_TESTS): $(call objects,tests/unit) $(SHARED)
$(UNIT_TESTS): LIBS := -levent_core -ljson-c -lunistring -lseccomp

# The children run under their own uids, so they must be executable whatever the builder's umask.
$(PROGRAMS) $(HOSTILE_ZYGOTE) $(UNIT_TESTS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(MODE) $(or $(PIE),-pie) $(LINKING) $(LDFLAGS) -o $@ $^ $(LIBS) -lm
	@chmod 755 $@

# An archive, so that each program takes only the parts of the shared folders that it uses.
$(SHARED): $(call objects,lib policy messages confine)
	@rm -f $@
	$(AR) rcs $@ $^

COMPILE = $(CC) $(LANGUAGE) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(CFLAGS) $(MODE) -ffunction-sections

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/embedded/profiles.o: $(wildcard profiles/*.json)
$(BUILD)/obj/embedded/schema.o: $(wildcard broker/store/schema/*.sql)
$(BUILD)/obj/embedded/modules.o: $(wildcard worker/modules/*/*)
$(BUILD)/obj/embedded/console.o: $(wildcard gateway/console/*)
$(BUILD)/obj/embedded/samples.o: $(wildcard examples/ptc/*.ainl examples/ptc/*.json cli/templates/*)

$(BUILD)/obj/embedded/%.o: scripts/embed lib/embedded.h
	@mkdir -p $(@D)
	scripts/embed embedded_$* $(sort $(filter-out scripts/embed lib/embedded.h,$^)) >$(@:.o=.c)
	$(COMPILE) -c -o $@ $(@:.o=.c)

$(HOSTILE_COPIES): $(HOSTILE)/%: $(BUILD)/%
	install -D $< $@

test-programs: all $(HOSTILE_ZYGOTE) $(HOSTILE_COPIES) $(UNIT_TESTS)

demo:
	@scripts/install-packages build demo
	@$(MAKE) -s -j$$(nproc) all
	@BUILD=$(BUILD) examples/demo/run

test:
	@scripts/install-packages build demo test
	@$(MAKE) -s -j$$(nproc) test-programs
	@BUILD=$(abspath $(BUILD)) scripts/run-tests tests/*.bats

# Each of these suites installs the large packages that it needs.
test-system:
	@scripts/install-packages build demo test
	@$(MAKE) -s -j$$(nproc) all
	@BUILD=$(abspath $(BUILD)) BATS_TEST_TIMEOUT=900 scripts/run-tests tests/system/*.bats

# PEER is the URL of another AINL runner to compare with. ONLY names sections of tests/bench/run.
bench:
	@scripts/install-packages build demo wrk nginx-light bubblewrap postgresql
	@$(MAKE) -s -j$$(nproc) all
	@BUILD=$(abspath $(BUILD)) tests/bench/run $(if $(PEER),--peer $(PEER)) $(ONLY)

lint:
	@scripts/install-packages build lint
	@scripts/lint $(LANGUAGE)

include packaging/install.mk
include tests/fuzz/fuzz.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
