#!/bin/sh
# Installed as g++ in a package's quick build. It gives GDB's own C++ to compile.sh, with precompiled headers
# as precompile.mk does in a recipe's build. Everything else goes to the real g++ unchanged.

# These two differ between Debian's builds of GDB, and with each new version. Kept out of the precompiled
# header, they cost only the few files that use them, which g++ then compiles.
VARYING='ENABLE_TARGETS PKGVERSION'

# Sets `precompiled` to $header as compiled with these flags. The first file that needs it makes it.
precompile() {
    previous=
    for argument; do
        shift
        case $previous in
            -o | -M[FQT]) ;;
            *) case $argument in -[co] | -M* | -W[!p]* | "$source") ;; *) set -- "$@" "$argument" ;; esac ;;
        esac
        previous=$argument
    done
    precompiled=.precompiled-$(echo "$header $*" | cksum | tr ' ' -).h
    [ -e "$precompiled.done" ] || (
        flock 9
        [ ! -e "$precompiled.done" ] || exit
        echo "#include \"/gdbproof/$header\"" >&9
        for macro in $VARYING; do printf '#undef %s\n#pragma GCC poison %s\n' "$macro" "$macro"; done >&9
        set -- "$GDBPROOF_CXX" "$@" -w -fpch-instantiate-templates -x c++-header "$precompiled"
        "$@" -E -dD | grep -vE "^#define ($(echo "$VARYING" | tr ' ' '|')) " | sha256sum >"$precompiled.gch.sum"
        ccache "$@" -Xclang -fno-pch-timestamp -MMD -c -o "$precompiled.gch"
        : >"$precompiled.done"
    ) 9>>"$precompiled" 2>/dev/null
}

# configure's probes, for which config.site disables ccache, must reach the real compiler.
[ -z "$CCACHE_DISABLE" ] || exec "/usr/bin/${0##*/}" "$@"

previous=
for source; do
    [ "$previous" != -o ] || object=$source
    previous=$source
done
case " $* " in
    *" -flto"*) header= ;; # GCC could not link what clang writes.
    *" -include "*"/defs.h"*" -c "*"/python/"*) header=for-python.h ;;
    *" -include "*"/defs.h"*" -c "*) header=for-gdb.h ;;
    *" -include "*" -c "*) header=for-the-rest.h ;;
    *) header= ;;
esac
[ -z "$header" ] || precompile "$@"
[ -n "$header" ] && [ -e "$precompiled.gch" ] || exec ccache "${0##*/}" "$@"

# clang and the extra headers accept more than GCC does, so GCC still reads the files that the tree patches.
if grep -qxF -- "${source##*/}" /gdbproof/patched; then
    ccache "$GDBPROOF_GXX" "$@" -fsyntax-only || exit
fi
# The digest of the precompiled header stands for config.h.
CCACHE_IGNOREHEADERS=$PWD/config.h exec sh /gdbproof/compile.sh "$object" "$precompiled" "$@"
