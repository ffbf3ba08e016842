# make BUILD=DIR           the simulator and its preloaded library
# make check [SANITIZE=1]  the unit tests; ONLY=WORD runs those with WORD in their file or name
# make lint                clang-format and clang-tidy

BUILD ?= build
CLANG_FORMAT ?= clang-format-17
CLANG_TIDY ?= clang-tidy-17
CXXFLAGS ?= -O2

# Floating point must round as the source says: no contraction, and never -ffast-math.
LANGUAGE := -std=c++20 -I. -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-strict-aliasing
OBJECTS := $(BUILD)/objects
ifdef SANITIZE
  SANITIZERS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
  OBJECTS := $(BUILD)/sanitized
endif

SOURCES := $(wildcard */*.cpp)
HEADERS := $(wildcard */*.h)
TESTS := $(filter tests/%,$(SOURCES))
PRELOAD := $(filter preload/%,$(SOURCES))
MAIN := command/main.cpp
DRIVER := $(filter-out $(MAIN),$(wildcard support/*.cpp gpu/*.cpp kfd/*.cpp command/*.cpp))

objects = $(patsubst %.cpp,$(OBJECTS)/%.o,$(1))
CORE := $(OBJECTS)/driver.o $(call objects,$(wildcard isa/*.cpp))
COMPILE = $(CXX) $(LANGUAGE) $(CPPFLAGS) $(CXXFLAGS) $(SANITIZERS) -MMD -MP -c -o $@
LINK = $(CXX) $(CXXFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -ldl

.PHONY: all check lint format clean
all: $(BUILD)/gdbproof-simulator $(BUILD)/libgdbproof-simulator.so

$(BUILD)/gdbproof-simulator: $(CORE) $(call objects,$(MAIN))
	$(LINK)

# The library is loaded into every program, so it must not bring libstdc++ with it.
$(BUILD)/libgdbproof-simulator.so: $(call objects,$(PRELOAD))
	$(LINK) -shared -Wl,--as-needed
$(OBJECTS)/preload/%.o: LANGUAGE += -fPIC -fno-exceptions -fno-threadsafe-statics -fvisibility=hidden
$(OBJECTS)/preload/%.o: override CXXFLAGS += -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS

$(OBJECTS)/unit-tests: $(CORE) $(call objects,$(TESTS))
	$(LINK)
$(OBJECTS)/tests/%.o: override CXXFLAGS += -O0

$(OBJECTS)/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILE) $<

# A user's first run waits for this build. As one unit, the driver compiles in a third of the time.
$(OBJECTS)/driver.o: $(DRIVER)
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(DRIVER) > $(@:.o=.cpp)
	$(COMPILE) $(@:.o=.cpp)

check: $(OBJECTS)/unit-tests
	$< $(ONLY)

lint: $(addprefix tidy/,$(SOURCES))
	$(CLANG_FORMAT) --dry-run --Werror $(SOURCES) $(HEADERS)

tidy/%:
	$(CLANG_TIDY) --quiet $* -- $(LANGUAGE) $(CPPFLAGS)

format:
	$(CLANG_FORMAT) -i $(SOURCES) $(HEADERS)

clean:
	rm -rf $(BUILD)/objects $(BUILD)/sanitized $(BUILD)/gdbproof-simulator $(BUILD)/libgdbproof-simulator.so

-include $(wildcard $(OBJECTS)/*.d $(OBJECTS)/*/*.d)
