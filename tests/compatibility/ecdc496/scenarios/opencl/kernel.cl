// Even with -cl-opt-disable, PoCL may rename a kernel's body, and optimise away what is not volatile.
__attribute__((noinline)) float4 travelled(volatile int body, volatile float4 velocity) {
  volatile float seconds = 1.5f + body;
  velocity *= seconds;
  return velocity;
}

kernel void advance(global float4 *places, float4 velocity) {
  int body = get_global_id(0);
  places[body] += travelled(body, velocity);
}
