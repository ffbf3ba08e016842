from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.support.logs import count_compiles

MAKE = """\
checking whether gcc understands -c and -o together... yes
  CXX    infrun.o
  CXXLD  gdb
/bin/sh ./libtool --mode=compile ccache gcc -O0 -c -o elf.lo elf.c
libtool: compile:  ccache gcc -O0 -c elf.c -o elf.o
x86_64-linux-gnu-g++ -x c++ -c -o top.o top.c
"""


def test_each_compile_is_counted_once():
    assert count_compiles(MAKE) == 3


def test_images_of_one_template_have_different_titles():
    base = images.platform_image(Platform("experimental", cpu="amd64"), Archive())
    dejagnu = images.derive("packages", base, packages=["dejagnu"])
    titles = [images.derive("dependencies", parent, relations=[]).title for parent in (base, dejagnu)]
    assert titles == ["sid/experimental/dependencies", "sid/experimental/dejagnu/dependencies"]
