// Adds up the slope of x³ at the point in @point, four times over. The passes find that it is the same each time.
dual.module {
  memref.global @point : memref<2xf64> = dense<[2.0, 1.0]>

  dual.func @slope_of_cube(%x: !dual.number) -> f64 {
    %cube = dual.pow %x to 3
    %value, %slope = dual.split %cube
    dual.return %slope : f64
  }

  dual.func @main() -> f64 {
    %zero = arith.constant 0.0 : f64
    %cell = memref.get_global @point : memref<2xf64>
    %x = dual.load %cell
    %total = affine.for %i = 0 to 4 iter_args(%sum = %zero) -> f64 {
      %slope = dual.call @slope_of_cube(%x) : (!dual.number) -> f64
      %next = arith.addf %sum, %slope : f64
      affine.yield %next : f64
    }
    %unused = dual.load %cell
    dual.return %total : f64
  }
}
