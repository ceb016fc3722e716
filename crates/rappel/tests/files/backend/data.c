#include <assert.h>
#include <stdint.h>
#include <string.h>

extern char text[], rest[], aligned, zeros[];
extern unsigned char mask[], triples[];
extern int odd, verbatim, shared, distances[], __start_numbers[], __stop_numbers[];
extern __int128 wide;
extern long double extended;
extern short repeated[];
extern _Thread_local int mine, blank;
extern struct { char tag, *text, gap[100000]; int *third; intptr_t number; } record;
int theirs[4], replaced = 2;

int main(void) {
  assert(!strcmp(text, "hello") && rest == text + 3);
  assert(odd == 0xFFFFE && wide == -2 && extended == 1.5L);
  assert(mask[0] == 13 && mask[1] == 1 && !memcmp(triples, "\1\0\0\2\0\0\3\0\0", 9));
  assert(repeated[0] == 7 && repeated[99999] == 7 && zeros[99999999] == 0);
  assert(aligned == 1 && (uintptr_t)&aligned % 4096 == 0);
  assert(record.tag == 9 && !strcmp(record.text, "bc") && record.gap[99999] == 0);
  assert(record.third == theirs + 2 && record.number == (intptr_t)theirs);
  assert(distances[0] == (intptr_t)&odd - (intptr_t)&wide && distances[1] == (intptr_t)&odd - (intptr_t)distances);
  assert(__stop_numbers - __start_numbers == 3 && __start_numbers[0] == 1 && __start_numbers[2] == 2);
  assert(verbatim == 5 && mine == 3 && blank == 0 && replaced == 2 && shared == 0);
}
