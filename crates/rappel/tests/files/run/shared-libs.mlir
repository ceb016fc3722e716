// RUN: cc -shared -fPIC %S/shared-libs.c -o %t.so
// RUN: rappel run %s --shared-libs=/absent/libmlir_c_runner_utils.so.22.1,%t.so | FileCheck %s
// CHECK: 42
// RUN: not rappel run %s 2>&1 | FileCheck %s --check-prefix=UNRESOLVED
// UNRESOLVED: error: nothing defines `answer`; name the library with --shared-libs
// RUN: not rappel run %s --shared-libs=/absent/libmine.so 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot load a shared library: /absent/libmine.so

func.func private @answer() -> i32

func.func @main() {
  %answer = call @answer() : () -> i32
  vector.print %answer : i32
  return
}
