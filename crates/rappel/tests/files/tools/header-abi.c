#include <stdio.h>

bool _mlir_ciface_ask(void) { return true; }

int main(void) {
  /* The parentheses keep the header's macro out of it. */
  printf("by the header %d %d, as a bool %d\n", is_odd(6), is_odd(7), (is_odd)(6));
  return 0;
}
