// Squares four numbers on the first GPU, with OpenCL. The arguments may be another source, and its options.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *source = "kernel void square_each(global int *values) {\n"
                            "  values += get_global_id(0);\n"
                            "  *values *= *values;\n"
                            "}\n";
static cl_int status;

static void must(const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL failed to %s: %d\n", what, status);
    exit(1);
  }
}

int main(int argc, char **argv) {
  const char *options = "-g";
  if (argc == 3)
    source = argv[1], options = argv[2];
  cl_platform_id platform;
  cl_device_id device;
  status = clGetPlatformIDs(1, &platform, NULL);
  must("find a platform");
  status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  must("find a GPU");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  must("make a queue");
  if (strstr(options, "-O0")) {
    // ROCm 5.7 takes an unoptimised kernel for one that launches others, and crashes unless there is a queue for them.
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    clCreateCommandQueueWithProperties(context, device, properties, NULL);
  }
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  must("build the program");

  int values[] = {3, 5, 7, 11};
  size_t count = 4;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  cl_kernel kernel = clCreateKernel(program, "square_each", &status);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &count, 0, NULL, NULL);
  must("launch the kernel");
  status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  must("read the result");
  printf("the squares are %d %d %d %d\n", values[0], values[1], values[2], values[3]);
  return 0;
}
