// RUN: rappel run %s --runtime-checks | FileCheck %s
// RUN: rappel run %s -O2 --backend rappel | FileCheck %s
// RUN: rappel opt %s --one-shot-bufferize=bufferize-function-boundaries | rappel run - | FileCheck %s

!any = tensor<?xi32>

func.func private @show(%t: !any) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %beyond = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %beyond : !any, vector<6xi32>
  vector.print %v : vector<6xi32>
  return
}

func.func private @pad(%t: !any, %low: index, %high: index) attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %padded = tensor.pad %t low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : !any to !any
  call @show(%padded) : (!any) -> ()
  %doubled = arith.addi %padded, %padded : !any
  call @show(%doubled) : (!any) -> ()
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %row = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %any = tensor.cast %row : tensor<4xi32> to !any
  %less_one = arith.constant -1 : index
  %less_five = arith.constant -5 : index
  %two = arith.constant 2 : index
  %six = arith.constant 6 : index

  // CHECK: ( 2, 3, 4, 0, 0, -1 )
  // CHECK-NEXT: ( 4, 6, 8, 0, 0, -1 )
  call @pad(%any, %less_one, %two) : (!any, index, index) -> ()
  // CHECK-NEXT: ( 0, 0, 1, 2, 3, -1 )
  // CHECK-NEXT: ( 0, 0, 2, 4, 6, -1 )
  call @pad(%any, %two, %less_one) : (!any, index, index) -> ()
  // CHECK-COUNT-2: ( 0, -1, -1, -1, -1, -1 )
  call @pad(%any, %less_five, %two) : (!any, index, index) -> ()
  // CHECK-COUNT-2: ( 0, 0, 0, 0, 0, -1 )
  call @pad(%any, %six, %less_five) : (!any, index, index) -> ()

  // CHECK-NEXT: ( 2, 3, -1, -1, -1, -1 )
  %middle = tensor.pad %any low[-1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : !any to !any
  call @show(%middle) : (!any) -> ()

  // CHECK-NEXT: ( 0, 0, -1, -1, -1, -1 )
  %nothing = tensor.pad %row low[-4] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<4xi32> to tensor<2xi32>
  %cast = tensor.cast %nothing : tensor<2xi32> to !any
  call @show(%cast) : (!any) -> ()
  return
}
