kernel void advance(global float4 *places, float4 velocity) {
  int body = get_global_id(0);
  float seconds = 1.5f + body;
  velocity *= seconds;
  places[body] += velocity;
}
