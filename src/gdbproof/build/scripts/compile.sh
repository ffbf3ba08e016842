#!/bin/sh
# Usage: compile.sh HEADER ARGUMENT...

with_precompiled() {
    header=$1 previous=
    shift
    # What make passes with -include is in the precompiled header, and GDB 18 refuses to read it twice.
    for argument; do
        shift
        [ "$argument" = -include ] || [ "$previous" = -include ] || set -- "$@" "$argument"
        previous=$argument
    done
    ccache "$GDBPROOF_CXX" -include "$header" "$@" -w 2>/dev/null
}

# A file may clash with the precompiled headers, and errors are clearer without them: both get a plain compile.
with_precompiled "$@" || { shift && exec ccache g++ "$@"; }
