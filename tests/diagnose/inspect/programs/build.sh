#!/bin/sh
# Builds the programs that the tests inspect, into out/.
set -eu
mkdir out
device="--cuda-device-only -c"
bare="$device --no-gpu-bundle-output"
O0="-O0 -mllvm -optimize-regalloc"

hipcc -g $O0 -fPIC --offload-arch=gfx906 -c kernels.hip -o out/kernels.o
hipcc -g $O0 -fPIC --offload-arch=gfx906 --offload-arch=gfx1030 -c main.hip -o main.o
hipcc main.o out/kernels.o -o out/two-units
hipcc -shared main.o -o out/libtwice.so
strip out/libtwice.so
objcopy --only-keep-debug out/two-units out/two-units.debug
hipcc $device -g -O2 --offload-arch=gfx803 --offload-arch=gfx908:sramecc- --offload-arch=gfx90a:xnack+ \
    --offload-arch=gfx1030 --offload-arch=gfx1100 kernels.hip -o out/optimised.bundle
hipcc $device -g $O0 --offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack- main.hip -o out/both-modes.bundle
hipcc $device -fgpu-rdc --offload-arch=gfx906 --gpu-bundle-output main.hip -o out/bitcode.bundle
hipcc $bare $O0 --offload-arch=gfx1100 -mcode-object-version=5 kernels.hip -o out/no-debug.co
hipcc $bare --offload-arch=gfx906 main.hip -o out/default-options.co
hipcc $bare -g $O0 --offload-arch=gfx906:sramecc-:xnack+ -mcode-object-version=3 main.hip -o out/version-3.co
hipcc $bare -g -O2 --offload-arch=gfx940 unclear.hip -o out/unclear.co
hipcc $device -g -O0 --offload-arch=gfx906 --offload-arch=gfx1100 main.hip -o out/plain-O0.bundle
