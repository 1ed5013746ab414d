# make                 build the tools into build/bin
# make setup           install the Debian or Ubuntu packages that building, test and demo need
# make demo            run each tool on generated samples
# make install         into PREFIX, below DESTDIR; also uninstall, dist and deb
# make setup-fpga      install Intel's FPGA emulator into FPGA_HOME, without root
# make fpga-sources    write the streaming designs for Intel's offline compiler
# make test            run the unit and command-line tests; tests/rules.mk has the other checks
BUILD     ?= build
CFLAGS    ?= -O2 -g
FPGA_HOME ?= $(HOME)/.local/share/clpix-fpga
CONDA     ?= micromamba

PACKAGES := gcc clang libc6-dev pkg-config ocl-icd-opencl-dev pocl-opencl-icd libtiff-dev libpng-dev \
            libdeflate-dev zlib1g-dev libjansson-dev libexpat1-dev libstb-dev libfuse3-dev \
            libblosc-dev libzstd-dev libgdal-dev libcmocka-dev bats jq parallel $(MORE_PACKAGES)

LIBRARIES := OpenCL libtiff-4 libpng libdeflate zlib jansson expat stb blosc libzstd
WARNINGS  ?= -Wall -Wextra -Werror
DIALECT   := -std=c11 -D_GNU_SOURCE -Icommon -I.
LANGUAGE   = $(DIALECT) -DEMBED_FOLDER='"$(BUILD)/embed"' $(shell pkg-config --cflags $(LIBRARIES))
LINK       = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed -o $@
LDLIBS     = $(shell pkg-config --libs $(LIBRARIES)) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# $(call files_below,FOLDERS,PATTERNS), at any depth.
files_below = $(sort $(foreach path,$(wildcard $(addsuffix /*,$(1))), \
                  $(filter $(2),$(path)) $(call files_below,$(path),$(2))))

TOOLS     := $(patsubst %/main.c,%,$(wildcard */main.c))
PROGRAMS  := $(addprefix $(BUILD)/bin/,$(TOOLS))

# The clients of libb3d are no part of the tools. Each has its own rules.mk.
CLIENTS   := $(addprefix b3d-compress/,python hdf5 mount)
# Only the module in this folder links GDAL.
GDAL_FOLDER := common/image/gdal/module
C_SOURCES := $(filter-out $(CLIENTS:=/%) $(GDAL_FOLDER)/%,$(call files_below,common $(TOOLS) tests,%.c))
sources_of = $(filter-out %/main.c b3d-compress/libb3d/%,$(filter $(1)/%,$(C_SOURCES)))

.PHONY: all setup libtiff setup-fpga fpga-sources clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q

setup:
	@if [ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(PACKAGES) 2>&1 | sort -u)" != installed ]; \
	then $(APT) update; $(APT) install -y --no-install-recommends $(PACKAGES); fi

libtiff: | $(filter setup,$(MAKECMDGOALS))
	@pkg-config --atleast-version=4.5 libtiff-4 || { echo "clpix needs libtiff 4.5 or later;" \
	    "make setup installs it on Debian 12, Ubuntu 24.04 and later releases" >&2; exit 1; }

$(BUILD)/obj/%.o: %.c Makefile | libtiff
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP -c $< -o $@

# Objects of different folders may have the same name, so they are appended, not replaced.
$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(foreach part,common $(TOOLS),$(eval $(BUILD)/lib/$(part).a: $(call objects,$(call sources_of,$(part)))))

$(BUILD)/embed/%.cl: %.cl cl/embed.awk
	@mkdir -p $(@D)
	awk -f cl/embed.awk -v target=$@ -v rules=$@.d $< >$@

# The assembler reads what EMBED() names, where -MMD does not see it. Each pair is FILE.c:FILE.cl.
EMBEDDINGS := $(shell grep -H '^EMBED[^"]*"' $(C_SOURCES) | sed 's/:[^"]*"/:/; s/".*//')
$(foreach pair,$(EMBEDDINGS),$(eval $(BUILD)/obj/$(subst .c:,.o: $(BUILD)/embed/,$(pair))))

$(BUILD)/bin/%: $(BUILD)/obj/%/main.o $(BUILD)/lib/%.a $(BUILD)/lib/common.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LDLIBS)

EMULATOR := $(abspath $(FPGA_HOME))/runtime/lib/intel-ocl-cpu/libintelocl_emu.so

$(EMULATOR):
	@command -v $(CONDA) >/dev/null || \
	    { echo "$(CONDA) is missing; install it, or give CONDA=conda or CONDA=mamba" >&2; exit 1; }
	$(CONDA) create -qy -p $(abspath $(FPGA_HOME))/runtime -c conda-forge --override-channels \
	    intel-opencl-rt=2023.2.0 tbb=2021.10

setup-fpga: $(EMULATOR)
	@mkdir -p $(FPGA_HOME)/vendors
	@$(foreach driver,$(wildcard /etc/OpenCL/vendors/*.icd),cp $(driver) $(FPGA_HOME)/vendors;)
	@echo $(EMULATOR) >$(FPGA_HOME)/vendors/intel-fpga-emulator.icd
	@echo "To use the emulator, run this and then give a tool --device fpga:"
	@echo "    export OCL_ICD_VENDORS=$(abspath $(FPGA_HOME))/vendors"

fpga-sources: all
	for tool in $(filter bm3d-denoise b3d-compress fractal-encode,$(TOOLS)); do \
	    $(BUILD)/bin/$$tool --fpga-sources $(BUILD)/fpga || exit; done

clean:
	rm -rf $(BUILD)

include b3d-compress/libb3d/rules.mk $(wildcard $(CLIENTS:=/rules.mk)) $(GDAL_FOLDER)/rules.mk \
        packaging/rules.mk tests/rules.mk tests/runtimes/rules.mk tests/zarr/rules.mk
-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES))) $(call files_below,$(BUILD)/embed,%.d)
