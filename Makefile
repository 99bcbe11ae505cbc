# `make` builds, and installs nothing. `make demo` and `make test` first install any missing packages.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2 -Werror
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
LANGUAGE := -std=c17 -D_GNU_SOURCE -I.
LINKING := -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed,--gc-sections

ifdef SANITIZE
MODE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ZYGOTE_LINKING := -pie
else
MODE := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
# A static program has few mappings, which makes each fork cheaper.
ZYGOTE_LINKING := -static-pie
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))

BIN := $(BUILD)/bin
LIBEXEC := $(BUILD)/libexec/ainl-supervisor
SHARED := $(BUILD)/obj/shared.a
PROGRAMS := $(BIN)/ainl-supervisor $(BIN)/ainl $(addprefix $(LIBEXEC)/ainl-,gateway broker store zygote)
CONFINEMENT := -lseccomp -lcap

.PHONY: all clean
all: $(PROGRAMS)

$(BIN)/ainl-supervisor: $(call objects,supervisor) $(SHARED)
$(BIN)/ainl-supervisor: LIBS := -levent_core -ljson-c -lcap
$(BIN)/ainl: $(call objects,cli) $(SHARED)
$(BIN)/ainl: LIBS := -lcurl -ljson-c -lunistring
$(LIBEXEC)/ainl-gateway: $(call objects,gateway) $(SHARED)
$(LIBEXEC)/ainl-gateway: LIBS := -lmicrohttpd -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-broker: $(call objects,broker adapters) $(SHARED)
$(LIBEXEC)/ainl-broker: LIBS := -lcurl -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-store: $(call objects,broker/store) $(SHARED)
$(LIBEXEC)/ainl-store: LIBS := -lsqlite3 -levent_core -ljson-c -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-zygote: $(call objects,worker worker/ainl worker/ainl/*) $(SHARED)
$(LIBEXEC)/ainl-zygote: LIBS := -lnettle -lunistring $(CONFINEMENT)
$(LIBEXEC)/ainl-zygote: PIE := $(ZYGOTE_LINKING)

# The children run under their own uids, so they must be executable whatever the builder's umask.
$(PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(MODE) $(or $(PIE),-pie) $(LINKING) $(LDFLAGS) -o $@ $^ $(LIBS) -lm
	@chmod 755 $@

# An archive, so that each program takes only the parts of lib/ and policy/ that it uses.
$(SHARED): $(call objects,lib policy)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(CFLAGS) $(MODE) -ffunction-sections -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
