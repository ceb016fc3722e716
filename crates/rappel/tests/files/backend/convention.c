// The other side of convention.mlir. It exits with the line of the first check that fails.
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : exit(__LINE__))

typedef struct { long words[21]; } Large;
typedef struct { _Alignas(64) long first; } Aligned;
typedef struct { double real; long count; } Mixed;

Mixed many(long, long, long, long, long, __int128, long, long, double, double, double, double, double, double, double,
           double, float, long double);
Large doubled(Large);
long double same(long double);
bool lowest_bit(int);
double alternating_sum(int pairs, ...);
long shuffled(long, long, long, long, long, long, long, long);
void call_c(Large *, Aligned *, int);

void take_narrow(int byte, int half, int flag) { EXPECT(byte == -2 && half == 0xFFFE && flag == 0); }

void take_copies(long a, Large large, Aligned aligned, long double extended) {
  volatile uintptr_t address = (uintptr_t)&aligned;
  EXPECT(a == 1 && large.words[20] == 7 && aligned.first == 9 && address % 64 == 0 && extended == 1.5L);
  ((volatile long *)large.words)[20] = 0;
}

void take_variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  for (int i = 0; i < count; i++) EXPECT(va_arg(list, double) == 2.5 && va_arg(list, long) == 1);
}

void take_wide(__int128 wide, float last, long double extended) {
  EXPECT(wide == ((__int128)6 << 64 | 5) && last == 0.25f && extended == 1.0L / 3);
}

int main(void) {
  Mixed mixed = many(0, 0, 0, 0, 0, (__int128)6 << 64 | 5, 30, 4, 0, 0, 0, 0, 0, 0, 0, 8.5, 0.25f, 1.0L / 3);
  EXPECT(mixed.real == 8.5 && mixed.count == 26);
  Large large = {.words[20] = 7};
  Aligned aligned = {9};
  EXPECT(doubled(large).words[20] == 14 && large.words[20] == 7);
  EXPECT(same(1.0L / 3) == 1.0L / 3 && lowest_bit(0xFF) == true && lowest_bit(0xFE) == false);
  EXPECT(alternating_sum(9, 1, .5, 2, .5, 3, .5, 4, .5, 5, .5, 6, .5, 7, .5, 8, .5, 9, .25) == 49.25);
  EXPECT(shuffled(10000001, 0, 0, 0, 0, 1, 2, 3) == 3);
  call_c(&large, &aligned, 0x1FFFE);
  EXPECT(large.words[20] == 7);
}
