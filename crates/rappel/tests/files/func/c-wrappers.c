#include <stdint.h>
#include <stdio.h>

typedef struct { int32_t *allocated, *aligned; int64_t offset, size, stride; } Ints;
typedef struct { int32_t value; int64_t position; } Last;
typedef struct { Ints same; int32_t value; int64_t position; } Answer;

void _mlir_ciface_ask_c(Answer *answer, Ints *ints);

void _mlir_ciface_last(Last *last, Ints *ints) { *last = (Last){ints->aligned[ints->size - 1], ints->size - 1}; }

int main(void) {
  int32_t data[] = {10, 20, 30};
  Answer answer;
  _mlir_ciface_ask_c(&answer, &(Ints){data, data, 0, 3, 1});
  printf("%d of %d: %d\n", (int)answer.position, (int)answer.same.size, answer.value);
}
