#!/bin/sh
# Usage: code-objects.sh ARCHITECTURE...
# Make code-objects.tar: for each architecture that hipcc has, ARCHITECTURE.co and llvm-objdump's ARCHITECTURE.txt.
set -eu
# hipcc's own tools, which need not be on PATH. With no architecture it would look for a GPU.
clang=$(hipcc --offload-arch=gfx906 -print-prog-name=clang)
objdump=$(hipcc --offload-arch=gfx906 -print-prog-name=llvm-objdump)
known=$("$clang" --target=amdgcn-amd-amdhsa -nogpulib -print-supported-cpus 2>&1 | tr -d ' \t')
mkdir made
for architecture; do
    echo "$known" | grep -qxF "$architecture" || continue
    # Generic architectures exist from version 6 of the format.
    case $architecture in *-generic) format=-mcode-object-version=6 ;; *) format= ;; esac
    "$clang" -g -O0 -nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output $format \
        --offload-arch="$architecture" -ffile-prefix-map="$PWD"=. -c kernel.hip -o "made/$architecture.co"
    "$objdump" --disassemble --line-numbers "made/$architecture.co" >"made/$architecture.txt"
done
tar -cf code-objects.tar -C made .
