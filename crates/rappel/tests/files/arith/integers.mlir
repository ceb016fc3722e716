// RUN: rappel run %s | FileCheck %s --match-full-lines
// Integer ops give what their definitions say, at the extremes too.

func.func @each_binary_op() {
  %1 = arith.constant dense<[7, -7, -128, 127]> : vector<4xi8>
  %2 = arith.constant dense<[2, 2, 3, -2]> : vector<4xi8>
  %3 = arith.addi %1, %2 : vector<4xi8>
  vector.print %3 : vector<4xi8> // CHECK: ( 9, -5, -125, 125 )
  %4 = arith.subi %1, %2 : vector<4xi8>
  vector.print %4 : vector<4xi8> // CHECK-NEXT: ( 5, -9, 125, -127 )
  %5 = arith.muli %1, %2 : vector<4xi8>
  vector.print %5 : vector<4xi8> // CHECK-NEXT: ( 14, -14, -128, 2 )
  %6 = arith.divsi %1, %2 : vector<4xi8>
  vector.print %6 : vector<4xi8> // CHECK-NEXT: ( 3, -3, -42, -63 )
  %7 = arith.divui %1, %2 : vector<4xi8>
  vector.print %7 : vector<4xi8> // CHECK-NEXT: ( 3, 124, 42, 0 )
  %8 = arith.ceildivsi %1, %2 : vector<4xi8>
  vector.print %8 : vector<4xi8> // CHECK-NEXT: ( 4, -3, -42, -63 )
  %9 = arith.floordivsi %1, %2 : vector<4xi8>
  vector.print %9 : vector<4xi8> // CHECK-NEXT: ( 3, -4, -43, -64 )
  %10 = arith.ceildivui %1, %2 : vector<4xi8>
  vector.print %10 : vector<4xi8> // CHECK-NEXT: ( 4, 125, 43, 1 )
  %11 = arith.remsi %1, %2 : vector<4xi8>
  vector.print %11 : vector<4xi8> // CHECK-NEXT: ( 1, -1, -2, 1 )
  %12 = arith.remui %1, %2 : vector<4xi8>
  vector.print %12 : vector<4xi8> // CHECK-NEXT: ( 1, 1, 2, 127 )
  %13 = arith.andi %1, %2 : vector<4xi8>
  vector.print %13 : vector<4xi8> // CHECK-NEXT: ( 2, 0, 0, 126 )
  %14 = arith.ori %1, %2 : vector<4xi8>
  vector.print %14 : vector<4xi8> // CHECK-NEXT: ( 7, -5, -125, -1 )
  %15 = arith.xori %1, %2 : vector<4xi8>
  vector.print %15 : vector<4xi8> // CHECK-NEXT: ( 5, -5, -125, -127 )
  %16 = arith.maxsi %1, %2 : vector<4xi8>
  vector.print %16 : vector<4xi8> // CHECK-NEXT: ( 7, 2, 3, 127 )
  %17 = arith.minsi %1, %2 : vector<4xi8>
  vector.print %17 : vector<4xi8> // CHECK-NEXT: ( 2, -7, -128, -2 )
  %18 = arith.maxui %1, %2 : vector<4xi8>
  vector.print %18 : vector<4xi8> // CHECK-NEXT: ( 7, -7, -128, -2 )
  %19 = arith.minui %1, %2 : vector<4xi8>
  vector.print %19 : vector<4xi8> // CHECK-NEXT: ( 2, 2, 3, 127 )
  %20 = arith.constant dense<1> : vector<4xi8>
  %21 = arith.shli %1, %20 : vector<4xi8>
  vector.print %21 : vector<4xi8> // CHECK-NEXT: ( 14, -14, 0, -2 )
  %22 = arith.shrsi %1, %20 : vector<4xi8>
  vector.print %22 : vector<4xi8> // CHECK-NEXT: ( 3, -4, -64, 63 )
  %23 = arith.shrui %1, %20 : vector<4xi8>
  vector.print %23 : vector<4xi8> // CHECK-NEXT: ( 3, 124, 64, 63 )
  %24 = arith.cmpi slt, %1, %2 : vector<4xi8>
  vector.print %24 : vector<4xi1> // CHECK-NEXT: ( 0, 1, 1, 0 )
  %25 = arith.cmpi ult, %1, %2 : vector<4xi8>
  vector.print %25 : vector<4xi1> // CHECK-NEXT: ( 0, 0, 0, 1 )
  return
}

func.func @both_halves() {
  %1 = arith.constant dense<[7, -7, -128, 127]> : vector<4xi8>
  %2 = arith.constant dense<[2, 2, 3, -2]> : vector<4xi8>
  %3:2 = arith.addui_extended %1, %2 : vector<4xi8>, vector<4xi1>
  vector.print %3#0 : vector<4xi8> // CHECK-NEXT: ( 9, -5, -125, 125 )
  vector.print %3#1 : vector<4xi1> // CHECK-NEXT: ( 0, 0, 0, 1 )
  %4:2 = arith.mulsi_extended %1, %2 : vector<4xi8>
  vector.print %4#0 : vector<4xi8> // CHECK-NEXT: ( 14, -14, -128, 2 )
  vector.print %4#1 : vector<4xi8> // CHECK-NEXT: ( 0, -1, -2, -1 )
  %5 = arith.constant -1 : index
  %6 = arith.constant 3 : index
  %7:2 = arith.mului_extended %5, %6 : index
  vector.print %7#0 : index // CHECK-NEXT: 18446744073709551613
  vector.print %7#1 : index // CHECK-NEXT: 2
  return
}

func.func @casts() {
  %1 = arith.constant -2 : i3
  %2 = arith.extsi %1 : i3 to i32
  vector.print %2 : i32 // CHECK-NEXT: -2
  %3 = arith.extui %1 : i3 to i32
  vector.print %3 : i32 // CHECK-NEXT: 6
  %4 = arith.constant 384 : i32
  %5 = arith.trunci %4 : i32 to i8
  vector.print %5 : i8 // CHECK-NEXT: -128
  %6 = arith.constant -1 : i8
  %7 = arith.index_castui %6 : i8 to index
  vector.print %7 : index // CHECK-NEXT: 255
  %8 = arith.constant dense<[[-1], [2]]> : vector<2x1xi8>
  %9 = arith.index_cast %8 : vector<2x1xi8> to vector<2x1xindex>
  vector.print %9 : vector<2x1xindex> // CHECK-NEXT: ( ( 18446744073709551615 ), ( 2 ) )
  %10 = arith.constant 200 : index
  %11 = arith.index_cast %10 : index to i8
  vector.print %11 : i8 // CHECK-NEXT: -56
  %12 = arith.constant 1.0 : f32
  %13 = arith.bitcast %12 : f32 to i32
  vector.print %13 : i32 // CHECK-NEXT: 1065353216
  return
}

func.func @other_shapes() {
  %1 = arith.constant dense<1> : vector<i32>
  %2 = arith.constant dense<2> : vector<i32>
  %3 = arith.addi %1, %2 : vector<i32>
  vector.print %3 : vector<i32> // CHECK-NEXT: ( 3 )
  %4 = arith.constant dense<[[-1, 1], [-4, 5]]> : vector<2x2xi32>
  %5 = arith.constant dense<4> : vector<2x2xi32>
  %6 = arith.floordivsi %4, %5 : vector<2x2xi32>
  vector.print %6 : vector<2x2xi32> // CHECK-NEXT: ( ( -1, 0 ), ( -1, 1 ) )
  %7 = arith.constant dense<[[true], [false]]> : vector<2x1xi1>
  %8 = arith.constant dense<1> : vector<2x1xi32>
  %9 = arith.constant dense<2> : vector<2x1xi32>
  %10 = arith.select %7, %8, %9 : vector<2x1xi1>, vector<2x1xi32>
  vector.print %10 : vector<2x1xi32> // CHECK-NEXT: ( ( 1 ), ( 2 ) )
  %11 = arith.constant 0 : i1
  %12 = arith.select %11, %8, %9 : vector<2x1xi32>
  vector.print %12 : vector<2x1xi32> // CHECK-NEXT: ( ( 2 ), ( 2 ) )
  return
}

func.func @main() {
  call @each_binary_op() : () -> ()
  call @both_halves() : () -> ()
  call @casts() : () -> ()
  call @other_shapes() : () -> ()
  return
}
