// Finds the square root of 2 by Newton's method. The slope of @f comes with its value.
dual.module attributes {dual.edition = #dual.edition<2026>} {
  dual.func @f(%x: !dual.number) -> !dual.number attributes {llvm.emit_c_interface} {
    %zero = arith.constant 0.0 : f64
    %minus_two = arith.constant -2.0 : f64
    %offset = dual.make %minus_two, %zero
    %square = dual.mul %x, %x
    %y = dual.add %square, %offset
    dual.return %y : !dual.number
  }

  dual.func @improve(%guess: f64 {dual.finite}) -> f64 {
    %one = arith.constant 1.0 : f64
    %x = dual.make %guess, %one
    %y = dual.call @f(%x) : (!dual.number) -> !dual.number
    %value, %slope = dual.split %y
    %step = arith.divf %value, %slope : f64
    %better = arith.subf %guess, %step : f64
    dual.return %better : f64
  }

  dual.func @main() -> f64 {
    %one = arith.constant 1.0 : f64
    %root = affine.for %i = 0 to 6 iter_args(%guess = %one) -> f64 {
      %better = dual.call @improve(%guess) : (f64) -> f64
      affine.yield %better : f64
    }
    dual.return %root : f64
  }
}
