# make BUILD=DIR           the simulator and its preloaded library
# make check [SANITIZE=1]  the unit tests, on doctest; ONLY=TEXT runs those with TEXT in their name
# make lint                clang-format and clang-tidy

BUILD ?= build
# The tests' assembler. Those of gfx1151 and gfx1201 need 19 or later, and an amd-comgr as new.
LLVM ?= 17
CLANG_FORMAT ?= clang-format-17
CLANG_TIDY ?= clang-tidy-17
CXXFLAGS ?= -O2

# Floating point must round as the source says: no contraction, and never -ffast-math.
LANGUAGE := -std=c++20 -I. -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-strict-aliasing
OUT := $(BUILD)
ifdef SANITIZE
  SANITIZERS := -O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
  OUT := $(BUILD)/sanitized
endif
OBJECTS := $(OUT)/objects

SOURCES := $(wildcard */*.cpp */*.h)

# A user's first run waits for this build, and most of a small file's time goes on the standard
# headers. So the files are compiled, and linted, in a few large units.
UNIT_preload := $(wildcard preload/*.cpp)
UNIT_main := command/main.cpp
UNIT_driver := $(filter-out $(UNIT_main),$(wildcard $(addsuffix /*.cpp,support gpu kfd command)))
UNIT_isa := $(wildcard isa/*.cpp)
UNIT_isa_tests := $(wildcard tests/isa*.cpp)
UNIT_tests := $(filter-out $(UNIT_isa_tests),$(wildcard tests/*.cpp))
UNITS := isa driver tests isa_tests main preload
CORE := $(OBJECTS)/isa.o $(OBJECTS)/driver.o
TESTS := $(OBJECTS)/tests.o $(OBJECTS)/isa_tests.o

COMPILE = $(CXX) $(LANGUAGE) $(CPPFLAGS) $(CXXFLAGS) $(SANITIZERS) -MMD -MP -c -o $@
LINK = $(CXX) $(CXXFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ -ldl

.PHONY: all check lint format clean
all: $(OUT)/gdbproof-simulator $(OUT)/libgdbproof-simulator.so

$(OUT)/gdbproof-simulator: $(CORE) $(OBJECTS)/main.o
	$(LINK)

# The library is loaded into every program, so it must bring neither libstdc++ nor ASan with it.
$(OUT)/libgdbproof-simulator.so: $(OBJECTS)/preload.o
	$(LINK) -shared
$(OUT)/libgdbproof-simulator.so: SANITIZERS :=
$(OBJECTS)/preload.o: LANGUAGE += -fPIC -fno-exceptions -fno-threadsafe-statics -fvisibility=hidden
$(OBJECTS)/preload.o: override CXXFLAGS += -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS

$(OUT)/unit-tests: $(CORE) $(TESTS) $(OBJECTS)/doctest.o
	$(LINK)
$(TESTS): override CXXFLAGS += -O0

$(OBJECTS)/doctest.o:
	@mkdir -p $(@D)
	echo '#include <doctest/doctest.h>' | $(CXX) -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -x c++ -c -o $@ -

$(UNITS:%=$(OBJECTS)/%.o): %.o: %.cpp
	$(COMPILE) $<

.SECONDEXPANSION:
$(UNITS:%=$(OBJECTS)/%.cpp): $(OBJECTS)/%.cpp: $$(UNIT_$$*)
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $^ > $@

check: all $(OUT)/unit-tests
	LLVM=$(LLVM) $(OUT)/unit-tests '--test-case=*$(ONLY)*'

lint: $(UNITS:%=tidy-%)
	$(CLANG_FORMAT) --dry-run --Werror $(SOURCES)

tidy-%: $(OBJECTS)/%.cpp
	$(CLANG_TIDY) --quiet --config-file=.clang-tidy $< -- $(LANGUAGE) $(CPPFLAGS)

format:
	$(CLANG_FORMAT) -i $(SOURCES)

clean:
	rm -rf $(addprefix $(BUILD)/,objects sanitized unit-tests gdbproof-simulator libgdbproof-simulator.so)

-include $(wildcard $(OBJECTS)/*.d)
