// RUN: rappel run %s | FileCheck %s --match-full-lines
// Contractions, outer products, reductions over several dimensions, and scans.

#times_transposed = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
#dot = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

func.func @main() {
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : vector<2x3xf32>
  %ones = arith.constant dense<1.0> : vector<2x2xf32>
  %pair = arith.constant dense<[10.0, 20.0]> : vector<2xf32>
  %row = arith.constant dense<[1.0, 0.5, 2.0]> : vector<3xf32>
  %two = arith.constant 2.0 : f32
  %mask = vector.constant_mask [1, 2] : vector<2x3xi1>
  %cube = vector.constant_mask [1, 2, 2] : vector<2x2x3xi1>
  %1 = vector.contract #times_transposed %a, %a, %ones : vector<2x3xf32>, vector<2x3xf32> into vector<2x2xf32>
  // CHECK: ( ( 15, 33 ), ( 33, 78 ) )
  vector.print %1 : vector<2x2xf32>
  %2 = vector.mask %cube { vector.contract #times_transposed %a, %a, %ones : vector<2x3xf32>, vector<2x3xf32> into vector<2x2xf32> } : vector<2x2x3xi1> -> vector<2x2xf32>
  // CHECK-NEXT: ( ( 6, 15 ), ( 1, 1 ) )
  vector.print %2 : vector<2x2xf32>
  %large = arith.constant dense<[[33554432.0, -33554432.0], [33554432.0, 33554432.0]]> : vector<2x2xf32>
  %3 = vector.contract #times_transposed %large, %ones, %ones : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  // CHECK-NEXT: ( ( 1, 1 ), ( 6.71089e+07, 6.71089e+07 ) )
  vector.print %3 : vector<2x2xf32>
  %bytes = arith.constant dense<[-100, 100]> : vector<2xi8>
  %five = arith.constant 5 : i32
  %4 = vector.contract #dot %bytes, %bytes, %five : vector<2xi8>, vector<2xi8> into i32
  // CHECK-NEXT: 20005
  vector.print %4 : i32

  %5 = vector.outerproduct %pair, %row : vector<2xf32>, vector<3xf32>
  // CHECK-NEXT: ( ( 10, 5, 20 ), ( 20, 10, 40 ) )
  vector.print %5 : vector<2x3xf32>
  %6 = vector.mask %mask { vector.outerproduct %pair, %row, %a : vector<2xf32>, vector<3xf32> } : vector<2x3xi1> -> vector<2x3xf32>
  // CHECK-NEXT: ( ( 11, 7, 3 ), ( 4, 5, 6 ) )
  vector.print %6 : vector<2x3xf32>
  %7 = vector.outerproduct %row, %two, %row {kind = #vector.kind<mul>} : vector<3xf32>, f32
  // CHECK-NEXT: ( 2, 0.5, 8 )
  vector.print %7 : vector<3xf32>
  %8 = vector.fma %a, %a, %a : vector<2x3xf32>
  // CHECK-NEXT: ( ( 2, 6, 12 ), ( 20, 30, 42 ) )
  vector.print %8 : vector<2x3xf32>

  %9 = vector.multi_reduction <add>, %a, %row [0] : vector<2x3xf32> to vector<3xf32>
  // CHECK-NEXT: ( 6, 7.5, 11 )
  vector.print %9 : vector<3xf32>
  %10 = vector.multi_reduction <mul>, %a, %two [0, 1] : vector<2x3xf32> to f32
  // CHECK-NEXT: 1440
  vector.print %10 : f32
  %11 = vector.mask %mask { vector.multi_reduction <add>, %a, %pair [1] : vector<2x3xf32> to vector<2xf32> } : vector<2x3xi1> -> vector<2xf32>
  // CHECK-NEXT: ( 13, 20 )
  vector.print %11 : vector<2xf32>

  %across:2 = vector.scan <add>, %a, %pair {inclusive = false, reduction_dim = 1} : vector<2x3xf32>, vector<2xf32>
  // CHECK-NEXT: ( ( 10, 11, 13 ), ( 20, 24, 29 ) )
  vector.print %across#0 : vector<2x3xf32>
  // CHECK-NEXT: ( 13, 29 )
  vector.print %across#1 : vector<2xf32>
  %down:2 = vector.scan <mul>, %a, %row {inclusive = true, reduction_dim = 0} : vector<2x3xf32>, vector<3xf32>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 4, 10, 18 ) )
  vector.print %down#0 : vector<2x3xf32>
  // CHECK-NEXT: ( 4, 10, 18 )
  vector.print %down#1 : vector<3xf32>
  return
}
