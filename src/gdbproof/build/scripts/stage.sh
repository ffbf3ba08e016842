#!/bin/sh
# Usage: stage.sh PREFIX [PRIVATE_DBGAPI]
# Gather what is shipped in /work/stage/gdb, and write the packages that it needs to /work/stage/substvars.
set -eu
prefix=$1 private=${2-}
stage=/work/stage
rm -rf $stage
make -s -C /work/build/gdb install-only DESTDIR=$stage/root
if [ -f /work/build/gdbserver/Makefile ]; then
    make -s -C /work/build/gdbserver install-only DESTDIR=$stage/root
fi
mv "$stage/root$prefix" $stage/gdb
cd $stage/gdb
mkdir -p lib share/doc
cp /work/src/COPYING3 share/doc/COPYING

if [ -n "$private" ]; then
    cp --no-dereference "$private"/lib/librocm-dbgapi.so.* lib/
    find "$private" -name 'LICENSE*' -exec cp {} share/doc/LICENSE.amd-dbgapi \;
    # Unlike RUNPATH, RPATH wins over LD_LIBRARY_PATH, which on a GPU host often names another ROCm.
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib' bin/gdb
fi

# A manual that does not build is for the checks to report; the GDB is still good to test.
if grep -qs '^@node Top' /work/src/gdb/doc/gdb.texinfo; then
    mkdir -p share/info
    make -C /work/build/gdb/doc gdb.info MAKEINFO=makeinfo >share/info/build.log 2>&1 &&
        cat /work/build/gdb/doc/gdb.info* >share/info/gdb.info || true
fi

# dpkg-shlibdeps wants a source package around it. DEBIAN/ marks lib/ as part of the same binary package.
mkdir DEBIAN ../debian
: >../debian/control
cd $stage
: >substvars
export GDBPROOF_SHLIBDEPS=/work/shlibdeps
find $stage/gdb/bin $stage/gdb/lib -type f \( -name gdb -o -name gdbserver -o -name '*.so*' \) \
    -exec sh /gdbproof/shlibdeps.sh --warnings=0 -Tsubstvars {} +
