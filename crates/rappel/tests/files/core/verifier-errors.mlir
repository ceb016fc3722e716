// RUN: rappel opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @f(%c: i1) -> i8 {
  cf.cond_br %c, ^side, ^join
^side:
  %x = "my.value"() : () -> i8
  cf.br ^join
^join:
  // expected-error @+1 {{is not defined on every path}}
  return %x : i8
}

// -----

func.func @f() {
  // expected-error @+1 {{is not defined on every path}}
  %x = "my.op"(%x) : (i8) -> i8
  return
}

// -----

%x = "my.value"() : () -> i8
module {
  // expected-error @+1 {{comes from outside}}
  "my.use"(%x) : (i8) -> ()
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{is not a terminator}}
  cf.assert %c, ""
}

// -----

// expected-error @+1 {{cannot go to the first block}}
func.func @f() {
^start:
  cf.br ^start
}

// -----

func.func private @f()
// expected-error @+1 {{`@f` is defined twice}}
func.func private @f()

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{#0 must be `i1`, but it is `i8`}}
  cf.br ^next(%x : i8)
^next(%y: i1):
  return
}

// -----

// expected-error @+1 {{needs a dialect prefix}}
module attributes {plain} {}
