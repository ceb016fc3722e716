// The intrinsics on vectors that random programs leave out.
// RUN: rappel run %s --backend rappel --cpu x86-64 | FileCheck %s
// RUN: rappel run %s --backend rappel --cpu native | FileCheck %s

func.func @matrices(%left: vector<6xf32>, %right: vector<6xf32>) {
  // CHECK: ( 31, 42, 58, 80 )
  %product = llvm.intr.matrix.multiply %left, %right {lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 2 : i32}
    : (vector<6xf32>, vector<6xf32>) -> vector<4xf32>
  vector.print %product : vector<4xf32>
  // CHECK-NEXT: ( 1, 3, 5, 2, 4, 6 )
  %turned = llvm.intr.matrix.transpose %left {rows = 2 : i32, columns = 3 : i32} : vector<6xf32> into vector<6xf32>
  vector.print %turned : vector<6xf32>
  // CHECK-NEXT: ( 1, 2, 4, 5 )
  %two = llvm.mlir.constant(2 : i64) : i64
  %three = llvm.mlir.constant(3 : i64) : i64
  %room = llvm.alloca %three x vector<6xf32> : (i64) -> !llvm.ptr
  llvm.intr.matrix.column.major.store %left, %room, <stride = %two> {isVolatile = false, rows = 2 : i32, columns = 3 : i32}
    : vector<6xf32> to !llvm.ptr stride i64
  %part = llvm.intr.matrix.column.major.load %room, <stride = %three> {isVolatile = false, rows = 2 : i32, columns = 2 : i32}
    : vector<4xf32> from !llvm.ptr stride i64
  vector.print %part : vector<4xf32>
  return
}

func.func @rearranged(%all: vector<6xi16>) {
  %pair = "llvm.intr.vector.deinterleave2"(%all) : (vector<6xi16>) -> !llvm.struct<(vector<3xi16>, vector<3xi16>)>
  %even = llvm.extractvalue %pair[0] : !llvm.struct<(vector<3xi16>, vector<3xi16>)>
  %odd = llvm.extractvalue %pair[1] : !llvm.struct<(vector<3xi16>, vector<3xi16>)>
  // CHECK-NEXT: ( 2, 1, 4, 3, 6, 5 )
  %swapped = "llvm.intr.vector.interleave2"(%odd, %even) : (vector<3xi16>, vector<3xi16>) -> vector<6xi16>
  vector.print %swapped : vector<6xi16>
  // CHECK-NEXT: ( 1, 2, 5, 6, 5, 6 )
  %end = llvm.intr.vector.extract %all[4] : vector<2xi16> from vector<6xi16>
  %changed = llvm.intr.vector.insert %end, %all[2] : vector<2xi16> into vector<6xi16>
  vector.print %changed : vector<6xi16>
  // CHECK-NEXT: ( 5, 4, 3, 2, 1, 0 )
  %steps = llvm.intr.stepvector : vector<6xi16>
  %back = llvm.call_intrinsic "llvm.vector.reverse"(%steps) : (vector<6xi16>) -> vector<6xi16>
  vector.print %back : vector<6xi16>
  return
}

// The lanes that are not active would divide by zero.
func.func @predicated(%a: vector<4xi32>, %b: vector<4xi32>, %mask: vector<4xi1>, %length: i32) {
  %quotient = "llvm.intr.vp.sdiv"(%a, %b, %mask, %length) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
  // CHECK-NEXT: ( 5, 20, 10, 40 )
  %merged = "llvm.intr.vp.merge"(%mask, %quotient, %a, %length) : (vector<4xi1>, vector<4xi32>, vector<4xi32>, i32) -> vector<4xi32>
  vector.print %merged : vector<4xi32>
  // CHECK-NEXT: 43
  %sum = "llvm.intr.vp.reduce.add"(%length, %a, %mask, %length) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  vector.print %sum : i32
  // CHECK-NEXT: ( 2, 20, 3, 40 )
  %room = llvm.alloca %length x vector<4xi32> : (i32) -> !llvm.ptr
  llvm.store %a, %room : vector<4xi32>, !llvm.ptr
  "llvm.intr.vp.store"(%b, %room, %mask, %length) : (vector<4xi32>, !llvm.ptr, vector<4xi1>, i32) -> ()
  %stored = llvm.load %room : !llvm.ptr -> vector<4xi32>
  vector.print %stored : vector<4xi32>
  return
}

func.func @main() {
  %left = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : vector<6xf32>
  %right = arith.constant dense<[6.0, 0.0, 5.0, 6.0, 14.0, 2.0]> : vector<6xf32>
  call @matrices(%left, %right) : (vector<6xf32>, vector<6xf32>) -> ()
  %all = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi16>
  call @rearranged(%all) : (vector<6xi16>) -> ()
  %a = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %b = arith.constant dense<[2, 0, 3, 0]> : vector<4xi32>
  %mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %length = arith.constant 3 : i32
  call @predicated(%a, %b, %mask, %length) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> ()
  return
}
