// The plain triple loop.
#include "product.h"

int main() {
  const std::vector<float> a = matrix(size, 7), b = matrix(size, 5);
  std::vector<float> c(a.size());
  return time_product(a, b, c, [&] {
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column < size; ++column) {
        float sum = 0;
        for (int k = 0; k < size; ++k) sum += a[row * size + k] * b[k * size + column];
        c[row * size + column] = sum;
      }
    }
  });
}
