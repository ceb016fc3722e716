// Sums a tensor twice. The first op needs a copy, since the samples are a constant. The second works in place.
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %samples = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf64>
  %once = dual.integrate %samples : tensor<3xf64>
  %twice = dual.integrate %once : tensor<3xf64>
  %before = vector.transfer_read %samples[%c0], %zero : tensor<3xf64>, vector<3xf64>
  %after = vector.transfer_read %twice[%c0], %zero : tensor<3xf64>, vector<3xf64>
  vector.print %before : vector<3xf64>
  vector.print %after : vector<3xf64>
  return
}
