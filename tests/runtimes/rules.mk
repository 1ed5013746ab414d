# make test-runtimes   the tools on rusticl, pocl 5 and pocl without AVX; needs mesa-opencl-icd,
#                      gdal-bin and micromamba
# make setup-aarch64   install a cross-compiler, qemu and Debian's libraries for aarch64; as root
# make test-aarch64    cross-compile the tools, and test libb3d under qemu
AARCH64          := aarch64-linux-gnu
AARCH64_PACKAGES := ocl-icd-opencl-dev libtiff-dev libpng-dev libdeflate-dev zlib1g-dev libjansson-dev \
                    libexpat1-dev libstb-dev libblosc-dev libzstd-dev libcmocka-dev
AARCH64_PROGRAMS := $(addprefix $(BUILD)/aarch64/,$(TOOLS:%=bin/%) tests/b3d-library \
                        $(patsubst %,tests/b3d-compress/libb3d_%_test,frame threads tiff))

.PHONY: test-runtimes setup-aarch64 test-aarch64

# The release that Ubuntu 24.04 has.
POCL5_ICD := $(abspath $(BUILD))/pocl5/etc/OpenCL/vendors/pocl.icd

$(POCL5_ICD):
	$(CONDA) create -qy -p $(abspath $(BUILD))/pocl5 -c conda-forge --override-channels pocl-cpu=5.0

test-runtimes: test-programs $(POCL5_ICD)
	$(TESTING) POCL5_ICD=$(POCL5_ICD) bats --jobs 2 tests/runtimes/runtimes.bats

setup-aarch64:
	dpkg --add-architecture arm64
	$(APT) update
	$(APT) install -y --no-install-recommends gcc-$(AARCH64) qemu-user $(AARCH64_PACKAGES:=:arm64)

test-aarch64: test-programs
	PKG_CONFIG_LIBDIR=/usr/lib/$(AARCH64)/pkgconfig:/usr/share/pkgconfig \
	    $(MAKE) $(AARCH64_PROGRAMS) BUILD=$(BUILD)/aarch64 CFLAGS=-O2 CLANG='$(CLANG) --target=$(AARCH64)' \
	    CC=$(AARCH64)-gcc AR=$(AARCH64)-ar LD=$(AARCH64)-ld NM=$(AARCH64)-nm OBJCOPY=$(AARCH64)-objcopy
	$(TESTING) bats tests/runtimes/aarch64.bats
