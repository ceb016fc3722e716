// REQUIRES: libLLVM
// RUN: cc -shared -fPIC %S/../run/shared-libs.c -o %t.so
// RUN: rappel compile %s -L /absent -L%T -l:t.so -o %t.exe && LD_LIBRARY_PATH=%T %t.exe | FileCheck %s
// CHECK: 42

// RUN: not rappel compile %s -lm -line-tables -o %t 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// RUN: not rappel compile %s -l absent -o %t 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: `{{.*}}` failed to link
// ABSENT: note: {{.*}}-labsent
// RUN: not rappel compile %s -lm -o %t.o 2>&1 | FileCheck %s --check-prefix=UNLINKED
// UNLINKED: error: only `--emit exe` and `--emit so` link
// RUN: CC=/absent/cc not rappel compile %s -o %t 2>&1 | FileCheck %s --check-prefix=NO-CC
// NO-CC: error: linking needs a C compiler, and `/absent/cc` cannot be started
// RUN: CC= not rappel compile %s --target riscv32-none-elf -o %t 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: error: this system's `cc` does not link for riscv32

// UNDEFINED: libraries.mlir:[[@LINE+1]]:1: error: nothing defines `answer`; name its library with -l
func.func private @answer() -> i32

func.func @main() {
  %answer = call @answer() : () -> i32
  vector.print %answer : i32
  return
}
