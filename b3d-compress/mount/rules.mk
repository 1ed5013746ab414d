# make b3d-mount       the mount; plain make builds and installs it too if libfuse3-dev is there
MOUNT_SOURCES := $(wildcard b3d-compress/mount/*.c)
MOUNT         := $(BUILD)/mount/b3d-mount

.PHONY: b3d-mount install-mount uninstall-mount

b3d-mount: $(MOUNT)

$(call objects,$(MOUNT_SOURCES)) $(MOUNT_SOURCES:%=tidy/%): \
    LANGUAGE += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags fuse3))

$(MOUNT): $(call objects,$(MOUNT_SOURCES)) $(LIBB3D_STATIC) $(BUILD)/lib/common.a
	@mkdir -p $(@D)
	$(LINK) $^ $(shell pkg-config --libs fuse3) $(LIBB3D_LIBS)

# make setup installs libfuse after this file has been read.
ifneq ($(filter setup,$(MAKECMDGOALS))$(shell pkg-config --modversion fuse3 2>/dev/null),)
all: b3d-mount
install: install-mount
endif

install-mount: $(MOUNT)
	install -Dt "$(DESTDIR)$(PREFIX)/bin" $<

uninstall: uninstall-mount
uninstall-mount:
	rm -f "$(DESTDIR)$(PREFIX)/bin/b3d-mount"

lint: $(MOUNT_SOURCES:%=tidy/%)

-include $(patsubst %.o,%.d,$(call objects,$(MOUNT_SOURCES)))
