# Every make reads this, through MAKEFILES. Each session with a GPU program reads all of LLVM's symbols and
# relocations, which at -O0 is most of GDB's time. compile.sh does the same for GDB's own C++.
cp-demangle.o cplus-dem.o hashtab.o rust-demangle.o elf64.lo elfxx-x86.lo libbfd.lo: override CFLAGS += -O2
