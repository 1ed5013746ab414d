# Installing and packaging. libb3d and its clients add their parts in their own rules.mk.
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
# The filter goes where Debian's HDF5 looks without HDF5_PLUGIN_PATH.
# GDAL brings a hundred libraries that a microscopist does not need, so it is only recommended.
DEB          = $(BUILD)/deb
DEB_LIBDIR   = /usr/lib/$(shell dpkg-architecture -qDEB_HOST_MULTIARCH)
DEB_PLUGINS  = $(DEB_LIBDIR)/hdf5/serial/plugins
DEB_BINARIES = root/usr/bin/* root$(DEB_LIBDIR)/libb3d.so.0 root$(DEB_PLUGINS)/*
DEB_MODULE   = root/usr/lib/clpix/gdal.so
deb: all b3d-mount gdal-module
	rm -rf $(DEB)
	install -d $(DEB)/debian $(DEB)/root/DEBIAN
	$(MAKE) install DESTDIR=$(abspath $(DEB))/root PREFIX=/usr LIBDIR=$(DEB_LIBDIR) \
	    HDF5_PLUGIN_DIR=$(DEB_PLUGINS) PYTHON_DIR=/usr/lib/python3/dist-packages
	cd $(DEB) && strip $(DEB_BINARIES) $(DEB_MODULE)
	install packaging/prerm $(DEB)/root/DEBIAN
	echo 'activate-noawait ldconfig' >$(DEB)/root/DEBIAN/triggers
	echo 'libb3d 0 clpix (>= $(VERSION))' >$(DEB)/root/DEBIAN/shlibs
	gzip -9nr $(DEB)/root/usr/share/man
	mv $(DEB)/root/usr/share/doc/clpix/LICENSE $(DEB)/root/usr/share/doc/clpix/copyright
	cd $(DEB) && touch debian/control && dpkg-shlibdeps -O $(DEB_BINARIES) >libraries
	cd $(DEB) && dpkg-shlibdeps -O -xlibc6 $(DEB_MODULE) >gdal
	sed "s/@VERSION@/$(VERSION)/; s/@ARCHITECTURE@/$$(dpkg --print-architecture)/; \
	    s/@LIBRARIES@/$$(cut -d= -f2- $(DEB)/libraries)/; s/@GDAL@/$$(cut -d= -f2- $(DEB)/gdal)/" \
	    packaging/control >$(DEB)/root/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB)/root $(BUILD)
