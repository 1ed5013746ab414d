# make test            the unit and command-line tests
# make test-sanitized  the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make test-threads    libb3d and its kernels under ThreadSanitizer
# make test-fpga       the tools and EMULATED_TESTS on Intel's FPGA emulator, after make setup-fpga
# make test-slurm      job arrays on a Slurm of its own; as root, with slurm-wlm and munge
# make test-install    the tarball, a git clone and the .deb, which it installs and removes; as root
# make test-unwrap     the recipe that unwraps a phase; PYTHON needs snaphu and rasterio
# make fuzz            each of FUZZ_TARGETS for FUZZ_SECONDS; needs clang and its libFuzzer
# make bench           speed and quality beside other tools; needs tests/bench/requirements.txt
# make bench-paths     every tool through every interface, on the device of CLPIX_DEVICE
# make lint            the linters; .ci/run lists what they need
PYTHON       ?= python3
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_MAIN    ?= $(call objects,tests/fuzz/replay.c)

# Tags of bats tests that cannot run on this machine or in this build, and so are not started.
LEFT_OUT ?=

UNIT_SOURCES := $(call files_below,tests/unit,%_test.c)
BATS_FILES   := $(call files_below,tests/cli tests/checks,%.bats)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(UNIT_SOURCES))
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tests/%,$(wildcard tests/tools/*.c))
FUZZERS    := $(patsubst %,$(BUILD)/tests/%_fuzz,$(FUZZ_TARGETS))
FIXTURES   := $(filter-out %_test.c,$(call files_below,tests/unit tests/reference,%.c)) \
              tests/fuzz/images.c tests/fuzz/records.c
ARCHIVES   := $(patsubst %,$(BUILD)/lib/%.a,fixtures libb3d $(TOOLS) common)

.PHONY: test-programs test test-sanitized test-threads test-fpga test-slurm test-install test-unwrap \
        fuzzers fuzz demo bench bench-paths lint lint-quick lint-layout lint-cores lint-padding

$(BUILD)/lib/fixtures.a: $(call objects,$(FIXTURES))

LINK_TEST = mkdir -p $(@D) && $(LINK) $^ -lcmocka $(LDLIBS)

# A test takes from an archive only what it needs. This links everything, so that two tools cannot
# give a symbol the same name.
$(BUILD)/tests/all-tools: $(filter-out %/fixtures.a,$(ARCHIVES))
	@mkdir -p $(@D)
	echo 'int main(void) { return 0; }' | \
	    $(LINK) -xc - -xnone -Wl,--whole-archive $^ -Wl,--no-whole-archive $(LDLIBS)

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVES)
	$(LINK_TEST)

$(TEST_TOOLS): $(BUILD)/tests/%: $(BUILD)/obj/tests/tools/%.o $(ARCHIVES)
	$(LINK_TEST)

$(FUZZERS): $(BUILD)/tests/%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_MAIN) $(ARCHIVES)
	$(LINK_TEST)

$(BUILD)/tests/faults.so: tests/preload/faults.c | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC $< -o $@ -lOpenCL

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(FUZZERS) $(BUILD)/tests/faults.so \
               $(BUILD)/tests/all-tools

TEST_CACHE ?= $(abspath $(BUILD))/cache

TESTING = XDG_CACHE_HOME=$(TEST_CACHE) CLPIX_BUILD=$(abspath $(BUILD))
BATS    = bats $(if $(strip $(LEFT_OUT)),--filter-tags $(shell echo $(LEFT_OUT:%=!%) | tr ' ' ,))

# Most of the time goes on compiling kernels, which takes one core, so files run side by side.
test: test-programs
	@$(TESTING) parallel --will-cite ::: $(UNIT_TESTS) $(patsubst %,'$(BATS) %',$(BATS_FILES))

# The sanitizers exit with a status of their own, so that no test takes a report for a refusal.
# LLVM, inside pocl, replaces a thread's signal stack, which ASan would then try to unmap.
# GCC 12's ASan takes a thread-local block that starts 16 bytes into a page for one of glibc 2.19,
# reads its bounds from a header that is not there, and crashes in the search for leaks. pocl's
# compiler has such blocks. They come from malloc, so they are searched without the interceptor too.
SANITIZING = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZER_OPTIONS = \
    ASAN_OPTIONS=exitcode=99:use_sigaltstack=0:intercept_tls_get_addr=0:verify_asan_link_order=0 \
    UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
    LSAN_OPTIONS=suppressions=$(CURDIR)/tests/runtime-leaks.supp:print_suppressions=0

# oclgrind and ASan both want to be loaded first. The kernels are the same as without sanitizers,
# so they are not compiled again, except by the tests of the cache.
test-sanitized:
	$(SANITIZER_OPTIONS) $(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZING)' \
	    LEFT_OUT='$(LEFT_OUT) oclgrind' TEST_CACHE=$(TEST_CACHE)

# It links the library alone, which clang compiles whole, so that the kernels are watched too.
THREADS_TEST := tests/b3d-compress/libb3d_threads_test
WATCHING      = -O1 -g -fsanitize=thread

$(BUILD)/$(THREADS_TEST)-alone: $(THREADS_TEST:tests/%=tests/unit/%.c) $(LIBB3D_STATIC)
	@mkdir -p $(@D)
	$(LINK) $(DIALECT) $^ -lcmocka $(LIBB3D_LIBS)

# ThreadSanitizer cannot place its shadow memory where addresses are too random.
test-threads:
	$(MAKE) $(BUILD)/threads/$(THREADS_TEST)-alone BUILD=$(BUILD)/threads CC=$(CLANG) WARNINGS= \
	    CFLAGS='$(WATCHING)' KERNEL_CFLAGS='$(WATCHING)'
	$$(setarch -R true 2>/dev/null && echo setarch -R) $(BUILD)/threads/$(THREADS_TEST)-alone

# The kernel tests that suit the emulator. BM3D's take too long there.
EMULATED_TESTS := $(filter $(addprefix %/,launch_test pool_test b3d_words_test nlsar_kernels_test sr_test),$(UNIT_TESTS))

test-fpga: test-programs fpga-sources
	$(TESTING) OCL_ICD_VENDORS=$(abspath $(FPGA_HOME))/vendors bats tests/fpga
	$(TESTING) OCL_ICD_VENDORS=$(abspath $(FPGA_HOME))/vendors/intel-fpga-emulator.icd \
	    parallel --will-cite ::: $(EMULATED_TESTS)

test-slurm test-install test-unwrap: test-%: test-programs
	PYTHON=$(if $(findstring /,$(PYTHON)),$(abspath $(PYTHON)),$(PYTHON)) $(TESTING) bats tests/$*

fuzzers: $(FUZZERS)

fuzz:
	$(MAKE) fuzzers CC=clang BUILD=$(BUILD)/fuzz WARNINGS= FUZZ_MAIN= LDFLAGS=-fsanitize=fuzzer \
	    CFLAGS='$(SANITIZING) -fsanitize=fuzzer-no-link' KERNEL_CFLAGS='-O1 -g -fsanitize=address' \
	    CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	$(SANITIZER_OPTIONS) tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

demo: all $(TEST_TOOLS)
	@tests/demo.sh $(BUILD)

bench: all $(TEST_TOOLS)
	CLPIX_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/run.py

bench-paths: all $(TEST_TOOLS)
	PATH=$(abspath $(BUILD))/bin:$(abspath $(BUILD))/tests:$$PATH tests/bench/paths.sh

files_like = $(call files_below,common cl packaging $(TOOLS) tests,$(1))

# `make tidy/common/cli/batch.c` checks one file.
tidy/%: %
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(CLIENT_INCLUDES) $(WARNINGS) -Wno-missing-field-initializers -fno-caret-diagnostics

lint: lint-quick lint-layout lint-cores lint-padding $(addprefix tidy/,$(C_SOURCES) $(call files_below,$(CLIENTS),%.c))

lint-layout:
	@tests/checks/layout.sh cl common $(TOOLS) tests

# Of libb3d, tests/cli/b3d-compress/libb3d.bats checks the whole.
CORE_SOURCES := $(call files_below,$(filter-out $(CLIENTS) %/libb3d,$(wildcard $(TOOLS:%=%/*))),%.c)

lint-cores: $(call objects,$(CORE_SOURCES))
	@tests/checks/cores.sh $^

# Compilers disagree on the size of a kernel's argument that has implicit padding. Dumping the
# layouts makes clang work out those of unused structs too.
lint-padding:
	@$(CLANG) -xcl -cl-std=CL1.2 -I. -DSCHEDULE_GPU=1 -fsyntax-only -Werror=padded \
	    -Xclang -fdump-record-layouts-complete $(call files_below,$(TOOLS:=/kernels),%.h) >/dev/null

lint-quick:
	@clang-format --dry-run --Werror $(call files_like,%.c %.h %.cl)
	@! grep -nE 'assert_(float|double)_' $(call files_below,tests,%.c %.h) || \
	    { echo "these pass NaN; use assert_near()" >&2; exit 1; }
	shellcheck .ci/run $(call files_like,%.sh %.bash %.bats %.sbatch)
	mandoc -Tlint -Wwarning man/*
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy --strict --ignore-missing-imports $(call files_like,%.py)
