// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel compile %s | FileCheck %s --check-prefix IR
// A small change to a large vector, or a small part of it, takes little code.

!tall = vector<2x260x2xi16>

// IR-LABEL: @change(
// IR-COUNT-2: insertvalue
// IR-NOT: {{insertvalue|select}}
// IR: ret
func.func @change(%v: !tall, %row: vector<2xi16>, %x: i16, %i: index) -> !tall {
  %0 = vector.insert %row, %v[0, 7] : vector<2xi16> into !tall
  %1 = vector.insert %x, %0[1, 259, 1] : i16 into !tall
  %2 = vector.insert %row, %1[1, %i] : vector<2xi16> into !tall
  %3 = vector.insert %x, %2[1, %i, 0] : i16 into !tall
  return %3 : !tall
}

// IR-LABEL: @patch(
// IR-NOT: shufflevector
// IR: ret
func.func @patch(%v: vector<3x100xi16>, %piece: vector<2xi16>) -> vector<3x100xi16> {
  %0 = vector.insert_strided_slice %piece, %v {offsets = [2, 98], strides = [1]} : vector<2xi16> into vector<3x100xi16>
  return %0 : vector<3x100xi16>
}

// IR-LABEL: @column(
// IR-NOT: <100 x i32>
// IR: ret
func.func @column(%v: vector<3x100xi16>) -> vector<3xi16> {
  %t = vector.transpose %v, [1, 0] : vector<3x100xi16> to vector<100x3xi16>
  %0 = vector.extract %t[99] : vector<3xi16> from vector<100x3xi16>
  return %0 : vector<3xi16>
}

// IR-LABEL: @choose(
// IR-NEXT: select i1
// IR-NEXT: ret
func.func @choose(%condition: i1, %a: !tall, %b: !tall) -> !tall {
  %0 = arith.select %condition, %a, %b : !tall
  %1 = vector.shape_cast %0 : !tall to !tall
  return %1 : !tall
}

// IR-LABEL: @lanes_set(
// IR-NOT: i1 true, i1 true
// IR-NOT: i32 98, i32 99
// IR: ret
func.func @lanes_set(%n: index) -> i8 {
  %some = vector.create_mask %n : vector<100xi1>
  %most = vector.constant_mask [70] : vector<100xi1>
  %between = arith.xori %some, %most : vector<100xi1>
  %ones = arith.extui %between : vector<100xi1> to vector<100xi8>
  %count = vector.reduction <add>, %ones : vector<100xi8> into i8
  return %count : i8
}

func.func @main() {
  %c7 = arith.constant 7 : index
  %c259 = arith.constant 259 : index
  %x = arith.constant 9 : i16
  %row = arith.constant dense<[3, 4]> : vector<2xi16>
  %ones = arith.constant dense<1> : vector<2xi16>
  %start = vector.broadcast %ones : vector<2xi16> to !tall
  %tall = call @change(%start, %row, %x, %c7) : (!tall, vector<2xi16>, i16, index) -> !tall
  %0 = vector.extract %tall[0, %c7] : vector<2xi16> from !tall
  // CHECK: ( 3, 4 )
  vector.print %0 : vector<2xi16>
  %c1 = arith.constant 1 : index
  %seven = call @same(%c7) : (index) -> index
  %1 = vector.extract %tall[1, %seven] : vector<2xi16> from !tall
  // CHECK-NEXT: ( 9, 4 )
  vector.print %1 : vector<2xi16>
  %last = call @same(%c259) : (index) -> index
  %2 = vector.extract %tall[1, %last, %c1] : i16 from !tall
  // CHECK-NEXT: 9
  vector.print %2 : i16

  %firsts = arith.constant dense<[[5], [6], [7]]> : vector<3x1xi16>
  %long = vector.broadcast %firsts : vector<3x1xi16> to vector<3x100xi16>
  %patched = call @patch(%long, %row) : (vector<3x100xi16>, vector<2xi16>) -> vector<3x100xi16>
  %column = call @column(%patched) : (vector<3x100xi16>) -> vector<3xi16>
  // CHECK-NEXT: ( 5, 6, 4 )
  vector.print %column : vector<3xi16>
  %count = call @lanes_set(%c7) : (index) -> i8
  // CHECK-NEXT: 63
  vector.print %count : i8
  return
}

func.func @same(%i: index) -> index {
  return %i : index
}
