# make gdal-module     the module for GDAL's formats; plain make builds and installs it too if libgdal-dev is there
# The tools look for it at ../lib/clpix/gdal.so from their own folder.
GDAL_SOURCES := $(wildcard $(GDAL_FOLDER)/*.c)
GDAL_OBJECTS := $(patsubst %.c,$(BUILD)/pic/%.o,$(GDAL_SOURCES) common/image/gdal/dataset_name.c)
GDAL_MODULE  := $(BUILD)/lib/clpix/gdal.so
GDAL_FLAGS    = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags gdal))

.PHONY: gdal-module install-gdal uninstall-gdal

gdal-module: $(GDAL_MODULE)

$(GDAL_OBJECTS) $(GDAL_SOURCES:%=tidy/%): DIALECT += $(GDAL_FLAGS)

$(GDAL_MODULE): $(GDAL_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(shell pkg-config --libs gdal) -lm

# make setup installs GDAL after this file has been read.
ifneq ($(filter setup,$(MAKECMDGOALS))$(shell pkg-config --modversion gdal 2>/dev/null),)
all: gdal-module
install: install-gdal
endif

install-gdal: $(GDAL_MODULE)
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/lib/clpix" $<

uninstall: uninstall-gdal
uninstall-gdal:
	rm -rf "$(DESTDIR)$(PREFIX)/lib/clpix"

lint: $(GDAL_SOURCES:%=tidy/%)

-include $(GDAL_OBJECTS:.o=.d)
