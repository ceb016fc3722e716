// RUN: rappel opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @f() -> i8 {
  // expected-error @+1 {{`%x` is not defined}}
  return %x : i8
}

// -----

func.func @f(%x: i8) -> i1 {
  // expected-error @+1 {{`%x` is used as `i1`, but its type is `i8`}}
  return %x : i1
}

// -----

// expected-error @+1 {{`%x` is defined twice}}
func.func @f(%x: i8, %x: i8) { return }

// -----

func.func @f() {
  // expected-error @+1 {{there is no block `^gone`}}
  cf.br ^gone
}

// -----

func.func @f() {
  // expected-error @+1 {{`#early` is not defined}}
  return {my.note = #early}
}
#early = 1

// -----

// expected-error @+1 {{does not fit in `si8`}}
"my.op"() {a = 128 : si8} : () -> ()

// -----

// expected-error @+1 {{needs a decimal point}}
"my.op"() {a = 1 : f32} : () -> ()

// -----

// expected-error @+1 {{differ in length or depth}}
"my.op"() {a = dense<[[1], [2, 3]]> : tensor<2x2xi8>} : () -> ()

// -----

// expected-error @+1 {{`a` is given twice}}
"my.op"() {a, a} : () -> ()

// -----

// expected-error @+1 {{the layout is for rank 2}}
func.func private @f(memref<4xf32, strided<[1, 1]>>)

// -----

// expected-error @+1 {{lower the file to the linalg dialect}}
%0 = tosa.const : tensor<1xf32>

// -----

// expected-error @+1 {{expected 1 successor, but found 0}}
"cf.br"() : () -> ()

// -----

// expected-error @+1 {{is not closed}}
#note = #llvm.loop_annotation<mustProgress = true,

func.func private @f()
