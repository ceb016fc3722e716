// RUN: not rappel opt %s 2>&1 | FileCheck %s
// RUN: not rappel compile %s --error-format json 2>&1 | FileCheck %s --check-prefix=JSON

func.func @f(%a: i32) {
  // JSON: "column":8,{{.*}}"line":[[@LINE+4]],"message":"the arith dialect has no op{{.*}}"notes":[],"severity":"error"}
  // CHECK: error-formats.mlir:[[@LINE+3]]:8: error: {{.*}}; did you mean `arith.addi`?
  // CHECK-NEXT: %b = arith.adid
  // CHECK-NEXT: ^
  %b = arith.adid %a, %a : i32
  return
}
