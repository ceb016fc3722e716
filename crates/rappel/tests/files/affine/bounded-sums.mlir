// RUN: rappel compile %s | FileCheck %s
// RUN: rappel compile %s --index-bitwidth 32 | FileCheck %s --check-prefix=NARROW

func.func private @use(index)

// CHECK-LABEL: @tiles
// CHECK: add nsw i64 %{{[0-9]+}}, 8
// CHECK: smin
// CHECK: sub nsw i64
func.func @tiles() {
  affine.for %tile = 0 to 17 step 8 {
    affine.for %i = affine_map<(t) -> (t)>(%tile) to min affine_map<(t) -> (t + 8, 17)>(%tile) {
      %within = affine.apply affine_map<(i, t) -> (i - t)>(%i, %tile)
      func.call @use(%within) : (index) -> ()
    }
  }
  return
}

// The counter is below some number, so only one more surely fits.
// CHECK-LABEL: @unknown_end
// CHECK: add nsw i64 %{{[0-9]+}}, 1
// CHECK: add i64 %{{[0-9]+}}, 2
func.func @unknown_end(%n: index) {
  affine.for %i = 0 to %n {
    %fits = affine.apply affine_map<(i) -> (i + 1)>(%i)
    func.call @use(%fits) : (index) -> ()
    %wraps = affine.apply affine_map<(i) -> (i + 2)>(%i)
    func.call @use(%wraps) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @near_the_end_of_32_bits
// CHECK: add nsw i64 %{{[0-9]+}}, 9
// NARROW-LABEL: @near_the_end_of_32_bits
// NARROW: add i32 %{{[0-9]+}}, 9
func.func @near_the_end_of_32_bits() {
  affine.for %i = 0 to 2147483640 {
    %sum = affine.apply affine_map<(i) -> (i + 9)>(%i)
    func.call @use(%sum) : (index) -> ()
  }
  return
}
