// Recursion, indirect calls, and variables that live in scratch.
#include "check.h"

#define CALLED __attribute__((noinline)) BOTH

constexpr int threads = 150;

CALLED int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

CALLED int twice(int x) { return 2 * x; }
CALLED int square(int x) { return x * x; }

BOTH int through_pointer(int i) {
  int (*volatile function)(int) = i % 3 == 0 ? twice : square;
  return function(i);
}

struct Shape {
  BOTH virtual int area(int side) const { return side * side; }
};

struct Triangle : Shape {
  BOTH int area(int side) const override { return side * side / 2; }
};

BOTH int through_vtable(int i) {
  const Shape shape;
  const Triangle triangle;
  const Shape* volatile chosen = i % 2 == 0 ? &shape : &triangle;
  return chosen->area(i);
}

struct __attribute__((packed)) Record {
  signed char tag;
  long values[9];
  short end;
};

CALLED Record changed(Record record, int i) {
  record.values[i % 9] += record.tag + record.end;
  return record;
}

BOTH long by_value(int i) {
  Record record{static_cast<signed char>(i), {}, static_cast<short>(-300 * i)};
  for (int k = 0; k < 9; ++k) record.values[k] = scramble(i + k) >> 8;
  return changed(record, i).values[i % 9];
}

BOTH long sorted_in_scratch(int i) {
  short values[40];
  for (int k = 0; k < 40; ++k) {
    int place = k;
    const short value = scramble(i * 40 + k);
    for (; place > 0 && values[place - 1] > value; --place) values[place] = values[place - 1];
    values[place] = value;
  }
  return values[i % 40];
}

BOTH long indexed_in_registers(int i) {
  using Vector = int __attribute__((ext_vector_type(16)));
  Vector values = i;
  for (int k = 0; k < 20; ++k) values[(i + k * k) % 16] += values[k % 16] + k;
  return values[i % 16];
}

#define COMPARE(expression)                                                             \
  on_gpu(1, threads, [=] __device__(int i) { found[i] = expression; });                 \
  for (int i = 0; i < threads; ++i) {                                                   \
    expect(found[i] == (expression), "%s is %ld for i = %d", #expression, found[i], i); \
  }

int main() {
  HIP(hipDeviceSetLimit(hipLimitStackSize, 4096));
  long* found = shared<long>(threads);
  COMPARE(fibonacci(i % 10));
  COMPARE(through_pointer(i));
  COMPARE(through_vtable(i));
  COMPARE(by_value(i));
  COMPARE(sorted_in_scratch(i));
  COMPARE(indexed_in_registers(i));
  return verdict();
}
