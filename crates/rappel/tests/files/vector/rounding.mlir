// RUN: rappel run %s --cpu generic | FileCheck %s --match-full-lines
// RUN: rappel run %s -O2 | FileCheck %s --match-full-lines
// Each op rounds where its definition does, on any processor.

#dot = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
#rows = {
  indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

// With x = 1 + 2^-12 and c = -(1 + 2^-11), x * x + c is 2^-24 if it is fused, and else 0.
func.func @products(%x: vector<2xf32>, %c: vector<2xf32>) attributes {no_inline} {
  %0 = vector.fma %x, %x, %c : vector<2xf32>
  // CHECK: ( 5.96046e-08, 5.96046e-08 )
  vector.print %0 : vector<2xf32>
  %scalar = vector.extract %x[0] : f32 from vector<2xf32>
  %1 = vector.outerproduct %x, %scalar, %c : vector<2xf32>, f32
  // CHECK-NEXT: ( 5.96046e-08, 5.96046e-08 )
  vector.print %1 : vector<2xf32>
  %column = vector.shape_cast %x : vector<2xf32> to vector<2x1xf32>
  %2 = vector.contract #rows %column, %column, %c : vector<2x1xf32>, vector<2x1xf32> into vector<2xf32>
  // CHECK-NEXT: ( 0, 0 )
  vector.print %2 : vector<2xf32>
  return
}

// A contraction's sum comes first: 2^24 + (1 + 1), where (2^24 + 1) + 1 would be 2^24.
func.func @order(%ones: vector<2xf32>, %big: f32, %mask: vector<2x2xi1>) attributes {no_inline} {
  %0 = vector.contract #dot %ones, %ones, %big : vector<2xf32>, vector<2xf32> into f32
  %gain = arith.subf %0, %big : f32
  // CHECK-NEXT: 2
  vector.print %gain : f32
  %square = vector.broadcast %ones : vector<2xf32> to vector<2x2xf32>
  %bigs = vector.broadcast %big : f32 to vector<2xf32>
  %1 = vector.mask %mask { vector.contract #rows %square, %square, %bigs : vector<2x2xf32>, vector<2x2xf32> into vector<2xf32> } : vector<2x2xi1> -> vector<2xf32>
  %gains = arith.subf %1, %bigs : vector<2xf32>
  // CHECK-NEXT: ( 2, 0 )
  vector.print %gains : vector<2xf32>
  return
}

// 17 * 17 is a tie between 288 and 290, which even a tiny addend settles.
func.func @ties(%x: vector<4xbf16>, %c: vector<4xbf16>) attributes {no_inline} {
  %0 = vector.fma %x, %x, %c : vector<4xbf16>
  // CHECK-NEXT: ( 290, 288, 288, inf )
  vector.print %0 : vector<4xbf16>
  %negative = arith.negf %x : vector<4xbf16>
  %1 = math.fma %x, %negative, %c : vector<4xbf16>
  // CHECK-NEXT: ( -288, -290, -288, inf )
  vector.print %1 : vector<4xbf16>
  return
}

func.func @main() {
  %x = arith.constant dense<1.000244140625> : vector<2xf32>
  %c = arith.constant dense<-1.00048828125> : vector<2xf32>
  call @products(%x, %c) : (vector<2xf32>, vector<2xf32>) -> ()
  %ones = arith.constant dense<1.0> : vector<2xf32>
  %big = arith.constant 16777216.0 : f32
  %mask = vector.constant_mask [1, 2] : vector<2x2xi1>
  call @order(%ones, %big, %mask) : (vector<2xf32>, f32, vector<2x2xi1>) -> ()
  %seventeen = arith.constant dense<17.0> : vector<4xbf16>
  %tiny = arith.constant dense<[1.0e-30, -1.0e-30, 0.0, 0x7F80]> : vector<4xbf16>
  call @ties(%seventeen, %tiny) : (vector<4xbf16>, vector<4xbf16>) -> ()
  return
}
