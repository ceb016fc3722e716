// For calls.py: a core's peak, and calls of a matmul without Python's cost for each.

#include <stdint.h>
#include <stdlib.h>

// Enough independent sums to fill the FMA units' pipelines, and few enough to stay in registers.
#if defined(__AVX512F__)
enum { BYTES = 64, SUMS = 24 };
#elif defined(__AVX__)
enum { BYTES = 32, SUMS = 12 };
#elif defined(__aarch64__)
enum { BYTES = 16, SUMS = 24 };
#else
enum { BYTES = 16, SUMS = 12 };
#endif

typedef float Vector __attribute__((vector_size(BYTES)));

// The operations on `float` that one turn of `fmas` does. On `double` the same instructions do half as many.
const int64_t operations_in_a_turn = 2 * SUMS * BYTES / sizeof(float);

void fmas(int64_t turns) {
  static volatile Vector unknown;
  Vector a = unknown, b = unknown, sums[SUMS];
  for (int n = 0; n < SUMS; n++) sums[n] = unknown;
  while (turns--) {
#pragma unroll
    for (int n = 0; n < SUMS; n++) sums[n] = sums[n] * a + b;
  }
  for (int n = 0; n < SUMS; n++) unknown = sums[n];
}

typedef struct {
  void *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
} Matrix;

void multiply(void matmul(Matrix *, Matrix *, Matrix *), Matrix *a, Matrix *b, int64_t calls) {
  for (Matrix product; calls--; free(product.allocated)) matmul(&product, a, b);
}
