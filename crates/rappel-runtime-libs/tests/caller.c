// Calls the runtime as compiled code does. caller.out is also what MLIR's own libraries print, but for addresses.
#include <stdint.h>
#include <stdio.h>

#define MEMREF(rank) struct { void *allocated, *aligned; int64_t offset, sizes[rank], strides[rank]; }
typedef struct { int64_t rank; void *descriptor; } Unranked;

void printI64(int64_t), printU64(uint64_t), printF32(float), printF64(double), printF16(uint16_t), printBF16(uint16_t);
void printString(const char *), printOpen(void), printClose(void), printComma(void), printNewline(void);
void printMemrefF32(int64_t, void *), printMemrefC32(int64_t, void *), _mlir_ciface_printMemrefI8(Unranked *);
void _mlir_ciface_printMemref0dF32(void *), _mlir_ciface_printMemrefVector4x4xf32(void *);
void _mlir_ciface_printMemrefShapeF32(Unranked *), memrefCopy(int64_t, Unranked *, Unranked *);
int64_t _mlir_ciface_verifyMemRefF32(Unranked *, Unranked *), _mlir_ciface_nanoTime(void);
void *rtsrand(uint64_t), rtdrand(void *), _mlir_ciface_shuffle(void *, void *), _mlir_ciface_stdSortI64(uint64_t, void *);
uint64_t rtrand(void *, uint64_t);
void *mlirAlignedAlloc(uint64_t, uint64_t), mlirAlignedFree(void *);
double rtclock(void);

static void scalars(void) {
  printOpen(), printI64(-1), printComma(), printU64(-1), printComma(), printF32(1e-7f), printComma(), printF64(-1.0 / 0.0);
  printComma(), printF16(0xC100), printComma(), printBF16(0x3FC0), printClose(), printString(" text"), printNewline();
}

static void memrefs(void) {
  float data[16], copy[6];
  for (int i = 0; i < 16; i++) data[i] = i / 2.0f;
  MEMREF(3) cube = {data, data, 1, {2, 3, 2}, {6, 2, 1}};
  MEMREF(2) transposed = {data, data, 0, {3, 2}, {1, 3}}, dense = {copy, copy, 0, {3, 2}, {2, 1}};
  MEMREF(2) first = {data, data, 0, {3, 2}, {2, 1}}, single = {data, data, 0, {1, 1}, {1, 1}};
  MEMREF(1) letters = {"abc", "abc", 0, {3}, {1}};
  printMemrefF32(3, &cube);
  _mlir_ciface_printMemref0dF32(&cube);
  _mlir_ciface_printMemrefI8(&(Unranked){1, &letters});
  _mlir_ciface_printMemrefVector4x4xf32(&single);
  printMemrefC32(2, &single);
  _mlir_ciface_printMemrefShapeF32(&(Unranked){2, &transposed});
  memrefCopy(sizeof(float), &(Unranked){2, &transposed}, &(Unranked){2, &dense});
  printMemrefF32(2, &dense);
  Unranked compared[] = {{2, &dense}, {2, &first}, {2, &transposed}};
  for (int i = 0; i < 3; i++) printf("%d differ\n", (int)_mlir_ciface_verifyMemRefF32(compared, compared + i));
}

static void random_numbers(void) {
  void *generator = rtsrand(42);
  uint64_t bounds[] = {9, 3000000000, UINT32_MAX, 1ull << 40, UINT64_MAX};
  for (int i = 0; i < 15; i++) printU64(rtrand(generator, bounds[i / 3])), printString(i % 3 < 2 ? " " : "\n");
  for (int size = 5; size < 7; size++) {
    int64_t order[6];
    MEMREF(1) list = {order, order, 0, {size}, {1}};
    _mlir_ciface_shuffle(&list, generator);
    _mlir_ciface_stdSortI64(3, &list);
    for (int i = 0; i < size; i++) printI64(order[i]);
    printNewline();
  }
  rtdrand(generator);
}

int main(void) {
  scalars(), memrefs(), random_numbers();
  void *block = mlirAlignedAlloc(4096, 3);
  printf("aligned %d, clocks %d\n", (uintptr_t)block % 4096 == 0, rtclock() > 1e9 && _mlir_ciface_nanoTime() > 0);
  mlirAlignedFree(block);
  return 0;
}
