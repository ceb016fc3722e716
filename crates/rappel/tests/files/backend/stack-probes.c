// Runs each function of stack-probes.mlir on a small stack. It must touch the guard page, and not the memory below.
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, BELOW = 256 * PAGE, STACK = 16 * PAGE };

void fixed(void), growing(long);
static char *guard, spare[1 << 16];

void use(char *memory) { _Exit(1); }
static void grow(void) { growing(300000); }
static void caught(int number, siginfo_t *info, void *context) { _Exit((unsigned long)((char *)info->si_addr - guard) >= PAGE); }

int main(int argc, char **argv) {
  guard = (char *)mmap(0, BELOW + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BELOW;
  mprotect(guard, PAGE, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = caught, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = STACK};
  makecontext(&context, argc > 1 ? grow : fixed, 0);
  setcontext(&context);
  return 2;
}
