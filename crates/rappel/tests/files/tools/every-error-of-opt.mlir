// RUN: rappel opt %s --verify-diagnostics

func.func @unreadable() {
  // expected-error @+1 {{no op `arith.nothing`}}
  arith.nothing
}
func.func @invalid(%x: f32) -> f64 {
  // expected-error @+1 {{func.return}}
  return %x : f32
}
