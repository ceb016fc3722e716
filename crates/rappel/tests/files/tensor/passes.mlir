// RUN: rappel opt %s --convert-tensor-to-linalg --mlprogram-pipeline-globals | FileCheck %s

// CHECK-LABEL: @pads
// CHECK: %[[FILLED:.*]] = linalg.fill ins(%arg1
// CHECK: %[[KEPT:.*]] = tensor.extract_slice %arg0
// CHECK: tensor.insert_slice %[[KEPT]] into %[[FILLED]]
// CHECK: %[[COUNTED:.*]] = linalg.generic
// CHECK: tensor.insert_slice %arg0 into %[[COUNTED]][1]
func.func @pads(%t: tensor<?xindex>, %n: index) -> (tensor<?xindex>, tensor<?xindex>) {
  %a = tensor.pad %t low[%n] high[2] { ^at(%i: index): tensor.yield %n : index } : tensor<?xindex> to tensor<?xindex>
  %b = tensor.pad %t low[1] high[0] { ^at(%i: index): tensor.yield %i : index } : tensor<?xindex> to tensor<?xindex>
  return %a, %b : tensor<?xindex>, tensor<?xindex>
}

ml_program.global private mutable @state(dense<0> : tensor<i32>) : tensor<i32>
func.func private @unknown()

// CHECK-LABEL: @globals
// CHECK-NEXT: ml_program.global_store @state = %arg1
// CHECK-NEXT: call @unknown
// CHECK-NEXT: %[[NOW:.*]] = ml_program.global_load
// CHECK-NEXT: return %arg0, %[[NOW]], %[[NOW]]
func.func @globals(%x: tensor<i32>, %y: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  ml_program.global_store @state = %x : tensor<i32>
  %a = ml_program.global_load @state : tensor<i32>
  ml_program.global_store @state = %y : tensor<i32>
  call @unknown() : () -> ()
  %b = ml_program.global_load @state : tensor<i32>
  %c = ml_program.global_load @state : tensor<i32>
  return %a, %b, %c : tensor<i32>, tensor<i32>, tensor<i32>
}
