// RUN: rappel compile %s --remarks -o %t.ll 2>&1 | FileCheck %s

!t = tensor<4xf32>

func.func @f(%t: !t, %x: f32, %i: index) -> (f32, !t, !t) {
  // CHECK: remarks.mlir:7:8: remark: tensor.insert: the destination is copied, since it is an argument that is not marked
  %a = tensor.insert %x into %t[%i] : !t
  // CHECK: remarks.mlir:9:8: remark: tensor.insert: the destination is copied, since it is read later
  %b = tensor.insert %x into %a[%i] : !t
  // CHECK: remarks.mlir:11:8: note: this reads it
  %y = tensor.extract %a[%i] : !t
  // CHECK: remarks.mlir:13:3: remark: func.return: a tensor is copied, since it is an argument
  return %y, %b, %t : f32, !t, !t
}
// CHECK-NOT: remark:
