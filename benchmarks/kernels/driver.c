// driver SIDE CALLS RESULT: calls a kernel on square matrices, and writes its output matrix to the file RESULT.
// It is compiled apart from the kernel, so LLVM knows neither the sizes nor that the matrices are distinct.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  float *allocated, *aligned;
  intptr_t offset, sizes[2], strides[2];
} Matrix;

void _mlir_ciface_kernel(Matrix *a, Matrix *b, Matrix *out);

static Matrix matrix(intptr_t side, int period) {
  float *data = malloc(side * side * sizeof(float));
  for (intptr_t i = 0; i < side * side; i++) data[i] = (float)(i % period) / period;
  return (Matrix){data, data, 0, {side, side}, {side, 1}};
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  intptr_t side = atol(argv[1]);
  Matrix a = matrix(side, 17), b = matrix(side, 23), out = matrix(side, 29);
  for (long calls = atol(argv[2]); calls > 0; calls--) _mlir_ciface_kernel(&a, &b, &out);
  FILE *result = fopen(argv[3], "wb");
  return !result || !fwrite(out.aligned, side * side * sizeof(float), 1, result) || fclose(result);
}
