// Moves two bodies along their velocities, with OpenCL.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_int status;

static void must(const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL failed to %s: %d\n", what, status);
    exit(1);
  }
}

static cl_kernel build(cl_context context) {
  // Included, so that the debug information names kernel.cl and not a temporary copy.
  const char *source = "#include \"kernel.cl\"\n";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  status = clBuildProgram(program, 0, NULL, "-g -cl-opt-disable -I.", NULL, NULL);
  must("build the program");
  return clCreateKernel(program, "advance", &status);
}

static void launch(cl_context context, cl_command_queue queue, float (*places)[4], size_t count) {
  size_t size = count * sizeof *places, one = 1;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, places, &status);
  cl_float4 velocity = {{1, 2, 3, 4}};
  cl_kernel kernel = build(context);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 1, sizeof velocity, &velocity);
  status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &one, 0, NULL, NULL);
  must("launch the kernel");
  status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, places, 0, NULL, NULL);
  must("read the result");
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  status = clGetPlatformIDs(1, &platform, NULL);
  must("find a platform");
  status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  must("find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  must("make a queue");

  float places[2][4] = {{10, 20, 30, 40}, {50, 60, 70, 80}};
  launch(context, queue, places, 2);
  printf("the last body is at %g\n", places[1][3]);
  return 0;
}
