# Installed in libiberty/ of the build tree as GNUmakefile, which make prefers to Makefile.
include Makefile

# Each session with a GPU program demangles all of LLVM's symbols. At -O0, that is a quarter of GDB's time.
cp-demangle.o rust-demangle.o: override CFLAGS += -O2
