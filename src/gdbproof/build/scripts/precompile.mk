# Lies in gdb/, gdbserver/ and gdbsupport/ of the build tree as GNUmakefile, which make prefers to Makefile.
# Most of a compile goes into reading the same headers again, so they are compiled once.
include Makefile

# GCC instantiates the headers' templates anew for each file, which is half of its time at -O0; clang need not.
HEADER_OPTIONS = -x c++-header $(if $(findstring clang,$(GDBPROOF_CXX)),-fpch-instantiate-templates)

# $(call precompile,HEADER,FLAGS,OBJECTS,GENERATED HEADERS)
# A .gch differs from run to run, so ccache is given the digest of its text, in the .sum file.
define precompile
precompiled/$1.gch: | $4
	@mkdir -p precompiled && cp /gdbproof/$1 precompiled/
	@echo "  PCH    $1"
	@$(GDBPROOF_CXX) $(HEADER_OPTIONS) $(CXX_DIALECT) $2 -w -E -dD precompiled/$1 | sha256sum >$$@.sum
	@$(GDBPROOF_CXX) $(HEADER_OPTIONS) $(CXX_DIALECT) $2 -w -MMD -MP -MT $$@ -MF $$@.d -o $$@ precompiled/$1
-include precompiled/$1.gch.d
$3: precompiled/$1.gch
$3: private override CXX = sh /gdbproof/compile.sh precompiled/$1
endef

ifeq ($(notdir $(CURDIR)),gdb)
  # The manual is made apart: Debian's source has it blanked.
  SUBDIRS = data-directory
  FLAGS = $(INTERNAL_CFLAGS) $(CXXFLAGS)
  OBJECTS_OF_PYTHON = $(filter python/%,$(LIBGDB_OBS))
  OTHER_OBJECTS = $(filter-out python/%,$(filter %.o,$(LIBGDB_OBS)))
  $(eval $(call precompile,for-gdb.h,$$(FLAGS),$(OTHER_OBJECTS),$(generated_files)))
  ifneq ($(OBJECTS_OF_PYTHON),)
    $(eval $(call precompile,for-python.h,$$(FLAGS) $$(PYTHON_CFLAGS),$(OBJECTS_OF_PYTHON),$(generated_files)))
  endif
else ifeq ($(notdir $(CURDIR)),gdbserver)
  FLAGS = $(INTERNAL_CFLAGS) $(CXXFLAGS)
  $(eval $(call precompile,for-gdbserver.h,$$(FLAGS),$(filter %.o,$(OBS)),$(generated_files)))
  ifneq ($(IPA_OBJS),)
    $(eval $(call precompile,for-agent.h,$$(IPAGENT_CFLAGS) $$(CXXFLAGS),$(IPA_OBJS),$(generated_files)))
  endif
else
  FLAGS = $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CXXFLAGS) $(CXXFLAGS)
  $(eval $(call precompile,for-gdbsupport.h,$$(FLAGS),$(libgdbsupport_a_OBJECTS),config.h))
endif
