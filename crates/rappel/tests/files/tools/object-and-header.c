#include <stdio.h>

int64_t _mlir_ciface_read(memref_0d_int64 *cell) { return cell->aligned[cell->offset] + 1; }

int main(void) {
  float data[] = {1, 2, 3, 4, 5, 6};
  memref_2d_float matrix = {data, data, 0, {2, 3}, {3, 1}};
  memref_1d_float row;
  _mlir_ciface_row(&row, &matrix, 1);
  printf("row");
  for (int64_t i = 0; i < row.sizes[0]; i++) printf(" %g", row.aligned[row.offset + i * row.strides[0]]);

  unranked_memref any = {2, &matrix};
  _mlir_ciface_swap_results got;
  _mlir_ciface_swap(&got, 1.5f, 2.0f, &any);
  printf("\nswapped %d (%g, %g) rank %d\n", got.r0, got.r1.re, got.r1.im, (int)got.r2);
  printf("through C %d\n", (int)through_c(41));
  return 0;
}
