// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s --index-bitwidth=64 | FileCheck %s
// RUN: not rappel run %s --index-bitwidth=16 2>&1 | FileCheck %s --check-prefix OTHER
// The runtime reads descriptors with the program's own `index`.

// OTHER: error: {{.*}}printMemrefInd
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  memref.global @numbers : memref<2x2xindex> = dense<[[11, 22], [33, 44]]>
  memref.global @list : memref<3xf32> = dense<[3.0, 1.0, 2.0]>
  func.func private @printMemrefInd(memref<*xindex>)
  func.func private @printMemref1dF32(memref<?xf32>) attributes {llvm.emit_c_interface}
  func.func private @stdSortF32(index, memref<?xf32>) attributes {llvm.emit_c_interface}
  func.func private @verifyMemRefInd(memref<*xindex>, memref<*xindex>) -> i64 attributes {llvm.emit_c_interface}

  func.func @main() {
    %numbers = memref.get_global @numbers : memref<2x2xindex>
    %column = memref.subview %numbers[0, 1] [2, 1] [1, 1] : memref<2x2xindex> to memref<2xindex, strided<[2], offset: 1>>
    %any = memref.cast %column : memref<2xindex, strided<[2], offset: 1>> to memref<*xindex>
    // CHECK: rank = 1 offset = 1 sizes = [2] strides = [2] data =
    // CHECK-NEXT: [22, 44]
    call @printMemrefInd(%any) : (memref<*xindex>) -> ()
    %differences = call @verifyMemRefInd(%any, %any) : (memref<*xindex>, memref<*xindex>) -> i64
    // CHECK-NEXT: {{^}}0
    vector.print %differences : i64

    %three = arith.constant 3 : index
    %fixed = memref.get_global @list : memref<3xf32>
    %list = memref.cast %fixed : memref<3xf32> to memref<?xf32>
    call @stdSortF32(%three, %list) : (index, memref<?xf32>) -> ()
    // CHECK: [1, 2, 3]
    call @printMemref1dF32(%list) : (memref<?xf32>) -> ()
    return
  }
}
