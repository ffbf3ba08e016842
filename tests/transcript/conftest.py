import pytest

SESSION = """\
GNU gdb (Debian 16.3-1) 16.3
Copyright (C) 2024 Free Software Foundation, Inc.
License GPLv3+: GNU GPL version 3 or later <http://gnu.org/licenses/gpl.html>
Reading symbols from ./blur...
(gdb) break weigh
Breakpoint 1 at 0x11ab: file /srv/blur/blur.cpp, line 9.
(gdb) run
Starting program: /srv/blur/blur
[New Thread 0x7ffff7a1d6c0 (LWP 512)]

Thread 1 "blur" hit Breakpoint 1, weigh (row=0x7fffffffe4d0, name=0x555555556012 "a  b", n=n@entry=5)
    at /srv/blur/blur.cpp:9
9\t  if (n < 8 && row) puts("wide");
(gdb) print n
$1 = 5
(gdb) print/x mask
$2 = 0x7ffff7a1d6c0
(gdb) continue
Continuing.
sum 12.5
[Inferior 1 (process 509) exited normally]
(gdb) quit
"""


@pytest.fixture(scope="session")
def session():
    return SESSION
