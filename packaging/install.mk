# Installing, uninstalling and packaging. Nothing here touches /etc or /var: systemd makes those folders.

TARGET := $(DESTDIR)$(PREFIX)
COMMANDS := $(notdir $(filter $(BIN)/%,$(PROGRAMS)))
OWN_FOLDERS := libexec/ainl-supervisor share/ainl-supervisor share/doc/ainl-supervisor
SYSTEMD_FILES := lib/systemd/system/ainl-supervisor.service lib/systemd/system/ainl-supervisor.socket \
	lib/sysusers.d/ainl-supervisor.conf lib/tmpfiles.d/ainl-supervisor.conf

# Where each shell looks for the completion of the command %.
COMPLETION_bash := share/bash-completion/completions/%
COMPLETION_fish := share/fish/vendor_completions.d/%.fish
COMPLETION_zsh := share/zsh/site-functions/_%
completion_path = $(subst %,$(2),$(COMPLETION_$(1)))
each_completion = $(foreach kind,bash fish zsh,$(foreach command,$(COMMANDS),$(call $(1),$(kind),$(command))))

# $(call install_output,PATH,COMMAND): installs what the command prints.
define install_output
text=$$($(2)) && printf '%s\n' "$$text" | install -D -m 644 /dev/stdin "$(TARGET)/$(1)"

endef
install_completion = $(call install_output,$(completion_path),scripts/completion $(1) $(BIN)/$(2))

.PHONY: install uninstall deb

install: all
	install -D -t "$(TARGET)/bin" $(filter $(BIN)/%,$(PROGRAMS))
	install -D -t "$(TARGET)/libexec/ainl-supervisor" $(filter $(LIBEXEC)/%,$(PROGRAMS)) supervisor/systemd/reload
	install -D -m 644 -t "$(TARGET)/share/ainl-supervisor/profiles" profiles/*.json
	install -D -m 644 -t "$(TARGET)/share/doc/ainl-supervisor" README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md LICENSE
	install -D -m 644 -t "$(TARGET)/share/doc/ainl-supervisor/docs" docs/*
	install -D -m 644 -t "$(TARGET)/lib/systemd/system" supervisor/systemd/ainl-supervisor.socket
	install -D -m 644 supervisor/systemd/sysusers.conf "$(TARGET)/lib/sysusers.d/ainl-supervisor.conf"
	install -D -m 644 supervisor/systemd/tmpfiles.conf "$(TARGET)/lib/tmpfiles.d/ainl-supervisor.conf"
	$(call install_output,lib/systemd/system/ainl-supervisor.service,\
		sed 's|@PREFIX@|$(PREFIX)|' supervisor/systemd/ainl-supervisor.service.in)
	$(call each_completion,install_completion)
	umask 022 && scripts/man-pages "$(PREFIX)" "$(TARGET)/share/man" $(COMMANDS:%=$(BIN)/%)

# Manual pages are known by their first line, so that those of commands that are gone go too.
uninstall:
	rm -f $(patsubst %,"$(TARGET)/%",$(COMMANDS:%=bin/%) $(SYSTEMD_FILES) $(call each_completion,completion_path))
	rm -rf $(OWN_FOLDERS:%="$(TARGET)/%")
	grep -lsZ 'Made from --help by ainl-supervisor' "$(TARGET)"/share/man/man[18]/ainl* | xargs -0 rm -f

# dpkg-buildpackage builds in the source folder and writes beside it, so it is given a copy.
deb:
	@scripts/install-packages build package
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	tar -c $(filter-out build $(firstword $(subst /, ,$(BUILD))),$(wildcard *)) | tar -x -C $(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u MAKEFLAGS -u SANITIZE dpkg-buildpackage --build=binary --no-sign
	@ls $(BUILD)/deb/*.deb
