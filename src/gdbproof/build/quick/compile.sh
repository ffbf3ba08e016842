#!/bin/sh
# Usage: compile.sh OBJECT HEADER ARGUMENT...
# Compile with $GDBPROOF_CXX and the precompiled HEADER. If GCC, which is $GDBPROOF_GXX, has to step in for
# another compiler, OBJECT.by-gcc records that.

with_precompiled() {
    previous=
    # What make passes with -include is in the precompiled header, and GDB 18 refuses to read it twice.
    for argument; do
        shift
        [ "$argument" = -include ] || [ "$previous" = -include ] || set -- "$@" "$argument"
        previous=$argument
    done
    # Unless told, clang refuses a header that was precompiled at another level of optimisation.
    ccache "$GDBPROOF_CXX" -include "$header" "$@" ${optimise:+-O1 -Xclang -fno-validate-pch} -w 2>/dev/null
}

# Huge pages save the compiler most of its page faults.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x4000000
object=$1 record=$1.by-gcc header=$2 optimise=
shift 2
# These read the symbols and call frames of LLVM, which every GPU program loads.
case $GDBPROOF_CXX:$object in
    *clang++:cp-support.o | *clang++:dwarf2/frame.o | *clang++:minsyms.o | *clang++:symtab.o) optimise=yes ;;
esac
[ ! -e "$record" ] || rm "$record"
# A patched file is compiled as Debian would: the precompiled headers could hide a missing #include.
if ! grep -qsxF -- "${PWD#/work/build/}/${object%.o}" /work/plain-objects; then
    with_precompiled "$@" && exit
    # A file may clash with the precompiled headers, and errors are clearer without them.
    [ "$GDBPROOF_CXX" = "$GDBPROOF_GXX" ] || : >"$record"
fi
unset CCACHE_IGNOREHEADERS
exec ccache "$GDBPROOF_GXX" "$@"
