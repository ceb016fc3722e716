// RUN: rappel compile %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must be `private`}}
func.func @f()

// -----

func.func @f() {
  // expected-error @+1 {{there is no function `@g`}}
  call @g() : () -> ()
  return
}

// -----

func.func @f(%x: i8) -> i1 {
  // expected-error @+1 {{#0 must be `i1`}}
  return %x : i8
}

// -----

// expected-error @+1 {{has no lowering}}
func.func private @f(tuple<tensor<1xf32>>)

// -----

// expected-error @+1 {{a bare pointer cannot stand for `memref<?xf32>`}}
func.func private @f(memref<?xf32>) attributes {llvm.bareptr}

// -----

// expected-error @+1 {{a variadic function cannot have a C wrapper}}
func.func private @f(i32) attributes {func.varargs = true, llvm.emit_c_interface}

// -----

// expected-error @+1 {{cannot have `internal` linkage}}
func.func private @f() attributes {llvm.linkage = #llvm.linkage<internal>}

// -----

// expected-error @+1 {{lowered code calls `@malloc`}}
func.func private @malloc(f32)
func.func @f(%m: memref<*xf32>) -> memref<*xf32> {
  return %m : memref<*xf32>
}

// -----

// expected-error @+1 {{outside any function}}
%one = arith.constant 1 : i8

// -----

func.func @leaves_without_its_result() -> f32 {
  // expected-error @+1 {{does not give what the function around it returns}}
  llvm.return
}

// -----

// expected-error @+1 {{a value cannot have the type `!llvm.label`}}
func.func private @llvm.gives.label() -> !llvm.label

// -----

// expected-error @+1 {{an array or a struct cannot hold `!llvm.void`}}
func.func private @packs_nothing() -> (i8, !llvm.void)
