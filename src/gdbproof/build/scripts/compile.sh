#!/bin/sh
# Usage: compile.sh HEADER ARGUMENT...
# A few files clash with the precompiled headers, and errors are clearer without them: both get a plain compile.
header=$1
shift
ccache "$GDBPROOF_CXX" -include "$header" "$@" -w 2>/dev/null || exec ccache g++ "$@"
