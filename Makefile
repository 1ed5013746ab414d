# make                 build the tools into build/bin
# make setup           install the Debian or Ubuntu packages that building, test and demo need
# make test            run the unit and command-line tests
# make test-sanitized  the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make demo            run each tool on generated samples
# make bench           compare speed and quality with other tools
# make lint            run the linters; .ci/run lists what they need
BUILD  ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3

PACKAGES := gcc libc6-dev pkg-config ocl-icd-opencl-dev pocl-opencl-icd libtiff-dev libpng-dev \
            libdeflate-dev zlib1g-dev libjansson-dev libexpat1-dev libstb-dev \
            libcmocka-dev bats jq $(MORE_PACKAGES)

LIBRARIES := OpenCL libtiff-4 libpng libdeflate zlib jansson expat stb
WARNINGS  ?= -Wall -Wextra -Werror
LANGUAGE   = -std=c11 -D_GNU_SOURCE -Icommon -I. $(shell pkg-config --cflags $(LIBRARIES))
LINK       = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed -o $@
LDLIBS     = $(shell pkg-config --libs $(LIBRARIES)) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

TOOLS      := $(patsubst %/main.c,%,$(wildcard */main.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tests/%,$(wildcard tests/tools/*.c))
FIXTURES   := $(filter-out %_test.c,$(wildcard tests/unit/*.c tests/reference/*.c))
C_SOURCES  := $(wildcard $(addsuffix /*.c,common $(TOOLS) tests/*))
ARCHIVES   := $(patsubst %,$(BUILD)/lib/%.a,fixtures $(TOOLS) common)

.PHONY: all setup test-programs test test-sanitized demo bench lint lint-quick clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/lib/common.a $(addprefix $(BUILD)/bin/,$(TOOLS))

APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q

setup:
	@if [ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(PACKAGES) 2>&1 | sort -u)" != installed ]; \
	then $(APT) update; $(APT) install -y --no-install-recommends $(PACKAGES); fi

$(BUILD)/obj/%.o: %.c Makefile | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP -c $< -o $@

$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/common.a: $(call objects,$(wildcard common/*.c))
$(BUILD)/lib/fixtures.a: $(call objects,$(FIXTURES))

# Kernels are embedded by the assembler, where -MMD does not see them.
define tool_rules
$(BUILD)/lib/$(1).a: $(call objects,$(filter-out %/main.c,$(wildcard $(1)/*.c)))
$(call objects,$(wildcard $(1)/*.c)): $(wildcard $(1)/*.cl $(1)/*.h cl/*)
endef
$(foreach tool,$(TOOLS),$(eval $(call tool_rules,$(tool))))
$(call objects,$(wildcard common/*.c tests/unit/*.c)): $(wildcard cl/* common/*.cl)
$(call objects,$(wildcard tests/unit/*.c)): $(wildcard tests/unit/*.cl)

$(BUILD)/bin/%: $(BUILD)/obj/%/main.o $(BUILD)/lib/%.a $(BUILD)/lib/common.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LDLIBS)

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka $(LDLIBS)

$(TEST_TOOLS): $(BUILD)/tests/%: $(BUILD)/obj/tests/tools/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka $(LDLIBS)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

test: test-programs
	@status=0; export XDG_CACHE_HOME=$(abspath $(BUILD))/cache; \
	for program in $(UNIT_TESTS); do $$program || status=1; done; \
	CLPIX_BUILD=$(abspath $(BUILD)) bats tests/cli || status=1; \
	exit $$status

# The sanitizers exit with a status of their own, so that no test takes a report for a refusal.
# LLVM, inside pocl, replaces a thread's signal stack, which ASan would then try to unmap.
test-sanitized:
	ASAN_OPTIONS=exitcode=99:use_sigaltstack=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/runtime-leaks.supp:print_suppressions=0 \
	$(MAKE) test BUILD=$(BUILD)/sanitized \
	    CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

demo: all $(addprefix $(BUILD)/tests/,make-sample preview psnr)
	@tests/demo.sh $(BUILD)

bench: all
	CLPIX_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/run.py

files_like = $(wildcard $(foreach folder,common cl $(TOOLS) tests tests/*,$(addprefix $(folder)/,$(1))))

# `make tidy/common/batch.c` checks one file.
tidy/%: %
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -Wno-missing-field-initializers -fno-caret-diagnostics

lint: lint-quick $(addprefix tidy/,$(C_SOURCES))

lint-quick:
	clang-format --dry-run --Werror $(call files_like,*.c *.h *.cl)
	shellcheck .ci/run $(call files_like,*.sh *.bash *.bats)
	mandoc -Tlint -Wwarning man/*
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(if $(call files_like,*.py),$(PYTHON) -m mypy --strict --ignore-missing-imports $(call files_like,*.py))

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES)))
