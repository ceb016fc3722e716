// RUN: rappel translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics

llvm.func @not_lowered(%x: i32) {
  // expected-error @+1 {{register a hook for it among the `arith` dialect's export hooks}}
  %y = arith.addi %x, %x : i32
  llvm.return
}

// -----

llvm.func @cast(%x: i8) {
  // expected-error @+1 {{nothing resolves this cast from `i8` to `f64`}}
  %y = builtin.unrealized_conversion_cast %x : i8 to f64
  llvm.return
}

// -----

llvm.mlir.global @square() : i64 {
  %self = llvm.mlir.addressof @square : !llvm.ptr
  %address = llvm.ptrtoint %self : !llvm.ptr to i64
  // expected-error @+1 {{an initializer must be constant}}
  %square = llvm.mul %address, %address : i64
  llvm.return %square : i64
}

// -----

// expected-error @+1 {{more than 67108864 elements}}
llvm.mlir.global @vast(dense<7> : tensor<1099511627776xi32>) : !llvm.array<1099511627776 x i32>

// -----

!vast = !llvm.array<1099511627776 x i32>
// expected-error @+1 {{more than 67108864 elements}}
llvm.mlir.global @one_in_many() : !vast {
  %zero = llvm.mlir.zero : !vast
  %one = llvm.mlir.constant(1 : i32) : i32
  %all = llvm.insertvalue %one, %zero[5] : !vast
  llvm.return %all : !vast
}

// -----

// expected-error @+1 {{is not a constant of the LLVM type `float`}}
llvm.mlir.global @misfit(1.0 : f64) : f32

// -----

// expected-error @+1 {{does not give this resource's data}}
llvm.mlir.global @elided(dense_resource<gone> : tensor<2xi8>) : !llvm.array<2 x i8>

// -----

// expected-error @+1 {{zero byte}}
llvm.func @"a\00b"()

// -----

// expected-error @+1 {{holds itself}}
llvm.func @endless(!llvm.struct<"a", (struct<"a">)>)

// -----

// expected-error @+1 {{outside any function}}
llvm.fence acquire

// -----

// expected-error @+1 {{`@missing` is not a function or a global of this module}}
llvm.mlir.global @pointer(@missing) : !llvm.ptr

// -----

llvm.mlir.global appending @llvm.global_dtors() : !llvm.array<0 x struct<(i32, ptr, ptr)>>
// expected-error @+1 {{which the module also defines itself}}
llvm.mlir.global_dtors dtors = [], priorities = [], data = []

// -----

// expected-error @+1 {{the attribute `key` holds a zero byte}}
llvm.func @f() attributes {passthrough = [["key", "a\00b"]]}
