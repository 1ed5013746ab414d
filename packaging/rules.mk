# Installing and packaging.
PREFIX  ?= /usr/local
VERSION := $(shell sed -n 's/.*CLPIX_VERSION "\(.*\)"/\1/p' $(call files_below,common,%/version.h))

.PHONY: install uninstall dist deb

SHARE       = $(DESTDIR)$(PREFIX)/share
COMPLETIONS = $(SHARE)/bash-completion/completions
MANUALS    := $(notdir $(wildcard man/*))
manual_path = "$(SHARE)/man/man$(subst .,,$(suffix $(1)))/$(1)"

install: all
	install -Dt "$(DESTDIR)$(PREFIX)/bin" $(PROGRAMS)
	$(foreach page,$(MANUALS),install -Dm644 man/$(page) $(call manual_path,$(page)) &&) true
	for tool in $(TOOLS); do install -Dm644 packaging/completion.bash "$(COMPLETIONS)/$$tool" || exit; done
	install -Dt "$(SHARE)/clpix" packaging/array.sbatch
	install -Dm644 -t "$(SHARE)/doc/clpix" README.md CHANGELOG.md LICENSE
	install -Dm644 -t "$(SHARE)/doc/clpix/docs" docs/*

uninstall:
	for tool in $(TOOLS); do rm -f "$(DESTDIR)$(PREFIX)/bin/$$tool" "$(COMPLETIONS)/$$tool"; done
	rm -f $(foreach page,$(MANUALS),$(call manual_path,$(page)))
	rm -rf "$(SHARE)/clpix" "$(SHARE)/doc/clpix"

# The last commit, not the working files.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=clpix-$(VERSION)/ -o $(BUILD)/clpix-$(VERSION).tar.gz HEAD

# dpkg-shlibdeps, from dpkg-dev, insists on a file debian/control in its working folder.
DEB = $(BUILD)/deb
deb: all
	rm -rf $(DEB)
	install -d $(DEB)/debian $(DEB)/root/DEBIAN
	$(MAKE) install DESTDIR=$(abspath $(DEB))/root PREFIX=/usr
	strip $(DEB)/root/usr/bin/*
	gzip -9nr $(DEB)/root/usr/share/man
	mv $(DEB)/root/usr/share/doc/clpix/LICENSE $(DEB)/root/usr/share/doc/clpix/copyright
	cd $(DEB) && touch debian/control && dpkg-shlibdeps -O root/usr/bin/* >libraries
	sed "s/@VERSION@/$(VERSION)/; s/@ARCHITECTURE@/$$(dpkg --print-architecture)/; \
	    s/@LIBRARIES@/$$(cut -d= -f2- $(DEB)/libraries)/" packaging/control >$(DEB)/root/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB)/root $(BUILD)
