# Lies in the build tree as gdb/GNUmakefile, which make prefers to Makefile.
# Most of a compile goes into reading the same headers again, so they are compiled once.
include Makefile

# The manual is made apart: Debian's source has it blanked.
SUBDIRS = data-directory

PRECOMPILED = precompiled/common.h
HEADER_FLAGS = -x c++-header $(CXX_DIALECT) $(INTERNAL_CFLAGS) $(CXXFLAGS)

# A .gch differs from run to run, so ccache is given the digest of its text, in the .sum file.
$(PRECOMPILED).gch: | $(generated_files)
	@mkdir -p $(@D) && cp /gdbproof/common.h $(PRECOMPILED)
	g++ $(HEADER_FLAGS) -E -dD $(PRECOMPILED) | sha256sum >$@.sum
	g++ $(HEADER_FLAGS) -MMD -MP -MT $@ -MF $@.d -o $@ $(PRECOMPILED)
-include $(PRECOMPILED).gch.d

$(filter-out %.a,$(all_object_files)): $(PRECOMPILED).gch
override COMPILE.pre = sh /gdbproof/compile.sh $(PRECOMPILED) -x c++ $(CXX_DIALECT)
