# As in Debian's build of GDB, an object does not depend on its headers.
all: answer.o main.o top.o

%.o: ../gdb/%.c
	g++ -x c++ $(CXXFLAGS) -I. -I../gdb -include ../gdb/defs.h -c -o $@ $<
