# make libb3d          the shared and the static library; needs clang, binutils and libdeflate-dev
# make install-libb3d  those, b3d.h and libb3d.pc, into PREFIX and LIBDIR, below DESTDIR
CLANG         ?= clang
NM            ?= nm
OBJCOPY       ?= objcopy
KERNEL_CFLAGS ?= -O2
LIBDIR        ?= $(PREFIX)/lib

LIBB3D_SHARED := $(BUILD)/lib/libb3d.so.0
LIBB3D_STATIC := $(BUILD)/lib/libb3d.a
LIBB3D_LIBS   := -ldeflate -lm -pthread

.PHONY: libb3d install-libb3d uninstall-libb3d

all: libb3d
libb3d: $(LIBB3D_SHARED) $(LIBB3D_STATIC)

# The kernels that core/host.c calls, as TARGET_CODER_REACH.
HOST_TARGETS := portable $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),avx2 avx512)
HOST_KERNELS := $(foreach target,$(HOST_TARGETS),$(addprefix $(target)_0_,0 1 2)) \
                $(addprefix portable_,1_0 1_1 1_2 2_0)
HOST_OBJECTS := $(HOST_KERNELS:%=$(BUILD)/host/%.o)
FLAGS_avx2   := -mavx2 -mbmi2 -mpopcnt
FLAGS_avx512 := $(FLAGS_avx2) -mavx512bw -mavx512dq -mavx512vl
name_part     = $(word $(1),$(subst _, ,$*))

$(HOST_OBJECTS): $(BUILD)/host/%.o: $(BUILD)/embed/b3d-compress/kernels/programs/host.cl \
                                    b3d-compress/libb3d/rules.mk | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CLANG) -cl-std=CL1.2 -w $(KERNEL_CFLAGS) -fPIC -fvisibility=hidden \
	    $(FLAGS_$(call name_part,1)) -DSUFFIX=$* -DCODER=$(call name_part,2) \
	    -DREACH=$(call name_part,3) -DENCODES=$(if $(filter %_0_1,$*),1,0) -c $< -o $@

$(BUILD)/lib/b3d-compress.a: $(HOST_OBJECTS)

LIBB3D_SOURCES := $(wildcard b3d-compress/libb3d/*.c b3d-compress/format/*.c) \
    $(addprefix b3d-compress/,core/history.c core/host.c core/job.c core/plan.c decode/decoder.c \
        $(addprefix encode/,encoder.c fit.c plane.c regression.c lossy/cells.c lossy/quantiser.c)) \
    $(addprefix common/,base/bytes.c base/cpu_quota.c base/parallel.c image/image.c image/trailer.c)
LIBB3D_OBJECTS := $(LIBB3D_SOURCES:%.c=$(BUILD)/pic/%.o)

$(BUILD)/pic/%.o: %.c b3d-compress/libb3d/rules.mk | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(DIALECT) -DCLPIX_LIBRARY $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fno-lto -pthread -fPIC \
	    -fvisibility=hidden -ffunction-sections -fdata-sections -MMD -MP -c $< -o $@

# One object that has only what b3d.h's functions need, and shows no other symbol.
$(BUILD)/pic/libb3d.o: $(LIBB3D_OBJECTS) $(HOST_OBJECTS)
	$(LD) -r --gc-sections --gc-keep-exported --force-group-allocation $^ -o $@
	$(NM) -u $@ | awk '{ print $$NF }' >$@.undefined
	$(OBJCOPY) --localize-hidden --strip-unneeded-symbols=$@.undefined $@

$(LIBB3D_STATIC): $(BUILD)/pic/libb3d.o

# -l and --pages read metadata through the library.
$(BUILD)/bin/b3d-compress: $(LIBB3D_STATIC)

$(LIBB3D_SHARED): $(BUILD)/pic/libb3d.o
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F) $< $(LIBB3D_LIBS)
	ln -sf $(@F) $(@:.0=)

install: install-libb3d
install-libb3d: libb3d
	install -Dm644 -t "$(DESTDIR)$(LIBDIR)" $(LIBB3D_SHARED) $(LIBB3D_STATIC)
	ln -sf libb3d.so.0 "$(DESTDIR)$(LIBDIR)/libb3d.so"
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include" b3d-compress/libb3d/b3d.h
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
	    b3d-compress/libb3d/libb3d.pc.in >$(BUILD)/lib/libb3d.pc
	install -Dm644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(BUILD)/lib/libb3d.pc

uninstall: uninstall-libb3d
uninstall-libb3d:
	rm -f $(foreach file,libb3d.so.0 libb3d.so libb3d.a pkgconfig/libb3d.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f "$(DESTDIR)$(PREFIX)/include/b3d.h"

-include $(LIBB3D_OBJECTS:.o=.d)
