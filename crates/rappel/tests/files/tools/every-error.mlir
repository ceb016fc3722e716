// Each item gives its first error, whatever stage finds it, and nothing follows from any.
// RUN: rappel compile %s --split-input-file --verify-diagnostics
// RUN: not rappel compile %s --split-input-file 2>&1 | FileCheck %s

// CHECK: error: func.return
// CHECK: error: expected
// CHECK: error: memref.dma_wait
// CHECK: error: `%missing`
// CHECK: error: llvm.resume
func.func @invalid(%x: i32) -> i64 {
  // expected-error @+1 {{func.return}}
  return %x : i32
}
func.func @unreadable(%x: i32) {
  // expected-error @+1 {{expected `,`}}
  %y = arith.addi %x %x : i32
  %z = arith.addi %y, %y : i32
  return
}
func.func @caller(%x: i32) -> i64 {
  call @unreadable(%x) : (i32) -> ()
  %y = call @invalid(%x) : (i32) -> i64
  return %y : i64
}
func.func @unlowered(%tag: memref<1xi32>, %i: index) {
  // expected-error @+1 {{memref.dma_wait}}
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  return
}
func.func @undefined() -> i32 {
  // expected-error @+1 {{`%missing` is not defined}}
  return %missing : i32
}
llvm.func @unexported(%x: i32) {
  // expected-error @+1 {{personality}}
  llvm.resume %x : i32
}

// -----

// An error outside the bodies leaves only the syntax to check: a use of the lost item would fail.
module {
  // expected-error @+1 {{expected}}
  func.func @signature(%x i32) {
    return
  }
  func.func @caller(%x: i32) {
    call @signature(%x) : (i32) -> ()
    return
  }
  func.func @body() {
    // expected-error @+1 {{no op `arith.nothing`}}
    arith.nothing
  }
  "func.func"() <{sym_name = "generic", function_type = () -> ()}> ({
    // expected-error @+1 {{no op `func.nothing`}}
    "func.nothing"() : () -> ()
  }) : () -> ()
  // expected-error @+1 {{expected}}
  memref.global @last = 1
}

// -----

// expected-error @+1 {{expected}}
func.func private @first(,)
#between = affine_map<(i) -> (i)>
func.func private @second(memref<4xf32, #between>)

// -----

// Globals, repeated names and the functions of nested modules are items too.
func.func @before(%x: i32) {
  // expected-error @+1 {{func.return}}
  return %x : i32
}
// expected-error @+1 {{memref.global}}
memref.global @misaligned : memref<2xf32> {alignment = 3}
// expected-error @+1 {{defined twice}}
func.func private @before()
module @inner {
  func.func @one() {
    // expected-error @+1 {{func.call}}
    call @absent() : () -> ()
    return
  }
  func.func @two() -> i32 {
    // expected-error @+1 {{func.return}}
    return
  }
}
