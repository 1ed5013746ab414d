# Everything is written under BUILD. CFLAGS and LDFLAGS are the user's to set.
BUILD  ?= build
CFLAGS ?= -O2 -g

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

.PHONY: all test-programs test clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/lib/common.a $(addprefix $(BUILD)/bin/,$(TOOLS))

$(BUILD)/obj/%.o: %.c Makefile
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
	@status=0; for program in $(UNIT_TESTS); do $$program || status=1; done; exit $$status
	$(if $(wildcard tests/cli/*.bats),CLPIX_BUILD=$(abspath $(BUILD)) bats tests/cli)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES)))
