// RUN: rappel run %s | FileCheck %s --match-full-lines

func.func @main() {
  %r:4 = affine.parallel (%i) = (-3) to (2) reduce ("maxs", "mins", "maxu", "minu") -> (si8, si8, ui8, ui8) {
    %x = arith.index_cast %i : index to i8
    %s = builtin.unrealized_conversion_cast %x : i8 to si8
    %u = builtin.unrealized_conversion_cast %x : i8 to ui8
    affine.yield %s, %s, %u, %u : si8, si8, ui8, ui8
  }
  // CHECK: 1
  // CHECK-NEXT: -3
  // CHECK-NEXT: 255
  // CHECK-NEXT: 0
  vector.print %r#0 : si8
  vector.print %r#1 : si8
  vector.print %r#2 : ui8
  vector.print %r#3 : ui8
  return
}
