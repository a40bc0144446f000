#include <stddef.h>

#include "ampnn/olp.h"

/* Calls OLP_EvalSubProcess2 once for each point, as a generator does, with no Python in between. */
void evaluate_each(const double* momenta, size_t points, size_t legs, double* slots) {
  const int label = 1;
  const double mu = 91.188;
  for (size_t i = 0; i < points; ++i) {
    double accuracy = 0;
    OLP_EvalSubProcess2(&label, momenta + i * legs * 5, &mu, slots + 4 * i, &accuracy);
  }
}

/* The limits of a core, with the widest vectors that the compiler has for it. */
#ifdef __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#else
typedef float vector __attribute__((vector_size(32)));
#endif
enum { kSums = 12, kLanes = sizeof(vector) / sizeof(float) };

static float total(const vector* sums) {
  float sum = 0;
  for (int i = 0; i < kSums; ++i) sum += sums[i][0];
  return sum;
}

/* Does this many multiply-adds in registers. */
float multiply_add(size_t count, const vector* operands) {
  vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = operands[i];
  const vector factor = operands[kSums];
  for (size_t done = 0; done < count; done += (size_t)kSums * kLanes) {
#pragma GCC unroll 12
    for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * factor + factor;
  }
  return total(sums);
}

/* Reads an aligned array of this many floats, again and again. */
float read_through(size_t size, const vector* array, size_t passes) {
  vector sums[kSums] = {0};
  for (size_t pass = 0; pass < passes; ++pass) {
    for (size_t first = 0; first + kSums <= size / kLanes; first += kSums) {
#pragma GCC unroll 12
      for (int i = 0; i < kSums; ++i) sums[i] += array[first + i];
    }
  }
  return total(sums);
}
