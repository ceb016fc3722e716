// RUN: rappel compile %s --index-bitwidth=32 --split-input-file --verify-diagnostics
// A loop that would never end passes the verifier, as in MLIR, but does not compile.

func.func @affine(%n: index) {
  // expected-error @+1 {{the step must be positive}}
  affine.for %i = 0 to %n step 0 {}
  return
}

// -----

func.func @wraps_to_zero() {
  // expected-error @+1 {{does not fit in an `index`}}
  affine.for %i = 0 to 4 step 4294967296 {}
  return
}

// -----

func.func @zero(%n: i8) {
  %c0 = arith.constant 0 : i8
  // expected-error @+1 {{the step must be positive}}
  scf.for unsigned %i = %c0 to %n step %c0 : i8 {}
  return
}

// -----

func.func @negative() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -1 : index
  scf.for %never = %c4 to %c0 step %back {}
  // expected-error @+1 {{the step must be positive}}
  scf.for %i = %c0 to %c4 step %back {}
  return
}

// -----

func.func @forall(%n: index) {
  // expected-error @+1 {{the step must be positive}}
  scf.forall (%i) = (0) to (%n) step (0) {}
  return
}

// -----

func.func @forall_whose_step_is_a_value() {
  %c0 = arith.constant 0 : index
  scf.forall (%i) = (0) to (1) step (%c0) {}
  return
}
