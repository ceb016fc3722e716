// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @f(%flag: i1) {
  // expected-error @+1 {{there must be an `else` region}}
  %0 = scf.if %flag -> i1 { scf.yield %flag : i1 }
  return
}

// -----

func.func @f(%n: index, %flag: i1) {
  // expected-error @+1 {{of the values yielded, #0 must be `index`}}
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %n) -> index { scf.yield %flag : i1 }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{the case 1 is given twice}}
  scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default {}
  return
}

// -----

func.func @f(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{the step must be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{there are 1 results, but 0 reductions}}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the first region must end with `scf.condition`}}
  scf.while : () -> () { scf.yield } do { scf.yield }
  return
}
