// The two matrices that both programs multiply. Their numbers are small, so every sum is exact.
#pragma once

#include <chrono>
#include <cstdio>
#include <vector>

constexpr int size = 512;

inline std::vector<float> matrix(int rows, int period) {
  std::vector<float> values(rows * size);
  for (int i = 0; i < rows * size; ++i) values[i] = i % period;
  return values;
}

// Times a function that leaves a * b in c, and prints the seconds if a sample of c is right.
template <class Multiply>
int time_product(const std::vector<float>& a, const std::vector<float>& b,
                 const std::vector<float>& c, Multiply multiply) {
  const auto start = std::chrono::steady_clock::now();
  multiply();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  for (std::size_t i = 0; i < c.size(); i += 97) {
    float sum = 0;
    for (int k = 0; k < size; ++k) sum += a[i / size * size + k] * b[k * size + i % size];
    if (c[i] != sum) {
      std::printf("element %zu is %g, not %g\n", i, c[i], sum);
      return 1;
    }
  }
  std::printf("seconds: %f\n", taken.count());
  return 0;
}
