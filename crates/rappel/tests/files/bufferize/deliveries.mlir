// RUN: rappel run %s -e halves | FileCheck %s
// RUN: rappel run %s -e in_a_loop | FileCheck %s
// RUN: rappel run %s -e in_a_branch | FileCheck %s
// RUN: rappel run %s -e after_a_read | FileCheck %s
// RUN: rappel run %s -e after_a_read -O2 | FileCheck %s

// What is materialized in a lent buffer arrives there, though nothing uses the result.
// CHECK: ( 8, 9, 8, 9 )
!half = tensor<2xi32>

memref.global "private" @numbers : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @show(%m: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func @halves() {
  %m = memref.get_global @numbers : memref<4xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %new = arith.constant dense<[8, 9]> : !half
  %low = tensor.extract_slice %t[0] [2] [1] : tensor<4xi32> to !half
  %high = tensor.extract_slice %t[2] [2] [1] : tensor<4xi32> to !half
  %a = bufferization.materialize_in_destination %new in %low : (!half, !half) -> !half
  %b = bufferization.materialize_in_destination %new in %high : (!half, !half) -> !half
  call @show(%m) : (memref<4xi32>) -> ()
  return
}

func.func @in_a_loop() {
  %m = memref.get_global @numbers : memref<4xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %new = arith.constant dense<[8, 9]> : !half
  affine.for %i = 0 to 4 step 2 {
    %part = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to !half
    %a = bufferization.materialize_in_destination %new in %part : (!half, !half) -> !half
  }
  call @show(%m) : (memref<4xi32>) -> ()
  return
}

func.func @in_a_branch() {
  %m = memref.get_global @numbers : memref<4xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %new = arith.constant dense<[8, 9, 8, 9]> : tensor<4xi32>
  %true = arith.constant true
  scf.if %true {
    %a = bufferization.materialize_in_destination %new in %t : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  }
  call @show(%m) : (memref<4xi32>) -> ()
  return
}

func.func @after_a_read() {
  %m = memref.get_global @numbers : memref<4xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %c0 = arith.constant 0 : index
  %one = tensor.extract %t[%c0] : tensor<4xi32>
  %c8 = arith.constant 8 : i32
  %nine = arith.addi %one, %c8 : i32
  affine.for %i = 0 to 4 step 2 {
    %part = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to !half
    %nines = linalg.fill ins(%nine : i32) outs(%part : !half) -> !half
    %new = tensor.insert %c8 into %nines[%c0] : !half
    %a = bufferization.materialize_in_destination %new in %part : (!half, !half) -> !half
  }
  call @show(%m) : (memref<4xi32>) -> ()
  return
}
