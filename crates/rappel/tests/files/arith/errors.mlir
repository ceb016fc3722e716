// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{must be signless}}
  %0 = arith.constant 1 : ui8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{an integer, a float or elements}}
  %0 = arith.constant "one" : i8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{one value for all elements}}
  %0 = arith.constant dense<[1, 2]> : vector<[2]xi8>
  return
}

// -----

func.func @f(%a: i8) {
  // expected-error @+1 {{must be wider than}}
  %0 = arith.extsi %a : i8 to i8
  return
}

// -----

func.func @f(%a: f16) {
  // expected-error @+1 {{must be narrower than}}
  %0 = arith.truncf %a : f16 to bf16
  return
}

// -----

func.func @f(%a: f16) {
  // expected-error @+1 {{must be as wide as}}
  %0 = arith.bitcast %a : f16 to i32
  return
}

// -----

func.func @f(%a: i8) {
  // expected-error @+1 {{just one side must be `index`}}
  %0 = arith.index_cast %a : i8 to i32
  return
}

// -----

func.func @f(%a: tensor<?xi8>) {
  // expected-error @+1 {{only in their element type}}
  %0 = arith.sitofp %a : tensor<?xi8> to tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<?xi1>, %a: tensor<2xi8>) {
  // expected-error @+1 {{the condition must be `i1` or have the shape}}
  %0 = arith.select %c, %a, %a : tensor<?xi1>, tensor<2xi8>
  return
}
