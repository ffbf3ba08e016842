int add_both(private int *own, local int *neighbour) { return *own + *neighbour; }

kernel void square_each(global int *values) {
  local int tile[4];
  int id = get_local_id(0);
  int2 pair = (int2)(id, values[id]);
  local int *slot = &tile[id];
  *slot = pair.y;
  int square = pair.y * pair.y;
  values[id] = square + add_both(&id, slot) - id - *slot;
}
