# make hdf5-plugin     the HDF5 filter, in BUILD/hdf5; it needs no HDF5 to build
HDF5_PLUGIN_DIR ?= $(LIBDIR)/hdf5/plugins

HDF5_SOURCES := $(wildcard b3d-compress/hdf5/*.c)
HDF5_PLUGIN  := $(BUILD)/hdf5/libh5b3d.so

.PHONY: hdf5-plugin install-hdf5 uninstall-hdf5

all hdf5-plugin: $(HDF5_PLUGIN)

$(HDF5_PLUGIN): $(HDF5_SOURCES:%.c=$(BUILD)/pic/%.o) $(LIBB3D_STATIC)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(LIBB3D_LIBS) -ldl

install: install-hdf5
install-hdf5: $(HDF5_PLUGIN)
	install -Dm644 -t "$(DESTDIR)$(HDF5_PLUGIN_DIR)" $<

uninstall: uninstall-hdf5
uninstall-hdf5:
	rm -f "$(DESTDIR)$(HDF5_PLUGIN_DIR)/$(notdir $(HDF5_PLUGIN))"

lint: $(HDF5_SOURCES:%=tidy/%)

-include $(HDF5_SOURCES:%.c=$(BUILD)/pic/%.d)
