# Installed in gdb/, gdbserver/ and gdbsupport/ of the build tree as GNUmakefile, which make prefers to Makefile.
# Most of a compile goes into reading the same headers again, so they are compiled once.
include Makefile

# GCC instantiates the headers' templates anew for each file, which is half of its time at -O0; clang need not.
INSTANTIATE = $(if $(findstring clang,$(GDBPROOF_CXX)),-fpch-instantiate-templates)
COMPILE_HEADER = 2>/dev/null $(GDBPROOF_CXX) -x c++-header -w $(INSTANTIATE) $(CXX_DIALECT)

# $(call precompile,NAME,HEADER,FLAGS,OBJECTS,GENERATED HEADERS)
# A .gch differs from run to run, so ccache is given the digest of its text, in the .sum file.
# If a header does not compile, the build goes on without it; if the source is at fault, its objects' errors will say so.
define precompile
precompiled/$1.h.gch: | $5
	@echo "  PCH    $1"
	@mkdir -p precompiled && cp /gdbproof/$2 precompiled/$1.h
	@$(COMPILE_HEADER) $3 -E -dD precompiled/$1.h | sha256sum >$$@.sum
	@$(COMPILE_HEADER) $3 -MMD -MP -MT $$@ -MF $$@.d -o $$@ precompiled/$1.h || rm -f $$@
-include precompiled/$1.h.gch.d
ifneq ($(strip $4),)
$4: precompiled/$1.h.gch
$4: private override CXX = sh /gdbproof/compile.sh $$@ precompiled/$1.h
endif
endef

ifeq ($(notdir $(CURDIR)),gdb)
  # stage.sh builds the manual, if there is one: Debian's source has it blanked.
  SUBDIRS = data-directory
  FLAGS = $(INTERNAL_CFLAGS) $(CXXFLAGS)
  OF_PYTHON = $(filter python/%,$(LIBGDB_OBS))
  OF_GDB = $(filter-out python/%,$(filter %.o,$(LIBGDB_OBS)))
  $(eval $(call precompile,gdb,for-gdb.h,$$(FLAGS),$(OF_GDB),$(generated_files)))
  $(eval $(call precompile,python,for-python.h,$$(FLAGS) $$(PYTHON_CFLAGS),$(OF_PYTHON),$(generated_files)))
else ifeq ($(notdir $(CURDIR)),gdbserver)
  FLAGS = $(INCLUDE_SERVER_H) $(CXXFLAGS)
  OF_SERVER = $(filter %.o,$(OBS))
  $(eval $(call precompile,server,for-the-rest.h,$$(INTERNAL_CFLAGS) $$(FLAGS),$(OF_SERVER),$(generated_files)))
  $(eval $(call precompile,agent,for-the-rest.h,$$(IPAGENT_CFLAGS) $$(FLAGS),$(IPA_OBJS),$(generated_files)))
else
  FLAGS = $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CXXFLAGS) $(CXXFLAGS)
  $(eval $(call precompile,support,for-the-rest.h,$$(FLAGS),$(libgdbsupport_a_OBJECTS),config.h))
endif
