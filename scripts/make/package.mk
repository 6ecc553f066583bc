# `make install`, and the packages that `make deb`, `make wheel` and `make js` put in build/dist.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: deb wheel

# The tests make each package, and must not race the rest of the build.
test-e2e: build/js/ecsd.js

# Installs the template $(1) as $(2).
fill_in = mkdir -p "$(dir $(2))" && sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@VERSION@|$(VERSION)|' -e 's|@PRIVATE_LIBS@|$(CLIENT_LIBS)|' $(1) >"$(2)" && chmod 644 "$(2)"

# The options come from the program itself. The address keeps ecsctl from asking a daemon.
build/man/%.1: scripts/package/%.1 build/%
	@mkdir -p $(@D)
	@ECSD_URL=unix:/dev/null build/$* --help 2>/dev/null | awk -f scripts/package/options.awk >$@.options
	@sed -e '/@OPTIONS@/{r $@.options' -e 'd}' $< >$@

install: all build/man/ecsd.1 build/man/ecsctl.1
	install -D -t "$(DESTDIR)$(PREFIX)/bin" build/ecsd build/ecsctl
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/ecsd" include/ecsd/*.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" build/libecsd.a
	install -m 644 build/libecsd.so "$(DESTDIR)$(LIBDIR)/libecsd.so.$(VERSION)"
	ln -sf libecsd.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libecsd.so"
	$(call fill_in,client/c/ecsd.pc.in,$(DESTDIR)$(LIBDIR)/pkgconfig/ecsd.pc)
	$(call fill_in,scripts/package/ecsd.service,$(DESTDIR)$(PREFIX)/lib/systemd/system/ecsd.service)
	$(call fill_in,build/man/ecsd.1,$(SHARE)/man/man1/ecsd.1)
	$(call fill_in,build/man/ecsctl.1,$(SHARE)/man/man1/ecsctl.1)
	install -D -m 644 scripts/package/completion.sh "$(SHARE)/bash-completion/completions/ecsctl"
	ln -sf ecsctl "$(SHARE)/bash-completion/completions/ecsd"
	install -D -m 644 -t "$(SHARE)/doc/ecsd" docs/*.md CHANGELOG.md

deb:
	@scripts/setup.sh build deb
	@rm -rf build/deb
	@$(SUBMAKE) install DESTDIR=$(CURDIR)/build/deb PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@scripts/package/deb.sh build/deb $(VERSION)

wheel: build/ecsd $(VENV)/ready
	$(VENV)/bin/pip wheel -q --disable-pip-version-check --no-deps -w build/dist ./client/python
