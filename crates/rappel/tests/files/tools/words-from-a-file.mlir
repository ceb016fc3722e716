// RUN: printf '\357\273\277--cse\r\n@%t.inner' > %t.outer
// RUN: printf '"--mlir-print-op-generic" %s' > %t.inner
// RUN: rappel opt @%t.outer | FileCheck %s
// CHECK: "func.func"
// CHECK-NEXT: "func.return"

// RUN: printf '@%t.loop' > %t.loop
// RUN: not rappel opt @%t.loop 2>&1 | FileCheck %s --check-prefix=LOOP
// LOOP: error: cannot read @{{.*}}: it names itself
// RUN: not rappel opt @%t.none 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: cannot read @{{.*}}.none: No such file

// What follows `--` is the program's.
// RUN: not rappel run %s -- @%t.loop 2>&1 | FileCheck %s --check-prefix=OWN
// OWN: `@main` takes no arguments
func.func @main() {
  %unused = arith.constant 1 : i32
  return
}
