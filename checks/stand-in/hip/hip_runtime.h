// A stand-in for the HIP runtime, for rehearsals. Device memory is ordinary memory, and a launch runs the
// kernel at once. What depends on the hardware (cross-lane operations, textures, half precision) is left
// out, so that a program which uses it does not compile.
#pragma once

// Programs rely on the real header to bring these.
#include <algorithm>
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __HIPCC__ 1
#define __HIP_PLATFORM_AMD__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __shared__ static // One block runs at a time.
#define __forceinline__ inline
#define __launch_bounds__(...)

#include <hip/device_functions.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/launch.h>
