// RUN: rappel opt %s --split-input-file --verify-diagnostics

llvm.func @f(%f: f32) {
  // expected-error @+1 {{`result` must be a signless integer or a 1-D vector of those, but its type is `f32`}}
  %0 = llvm.add %f, %f : f32
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{expected a predicate in quotes}}
  %0 = llvm.icmp eq %i, %i : i8
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{`i8` is not wider than `i8`}}
  %0 = llvm.sext %i : i8 to i8
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{`i8` and `vector<1xi16>` must have the same shape}}
  %0 = llvm.zext %i : i8 to vector<1xi16>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{only a pointer converts to a pointer; see `llvm.ptrtoint` and `llvm.inttoptr`}}
  %0 = llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{the address space cannot change; `llvm.addrspacecast` does that}}
  %0 = llvm.bitcast %p : !llvm.ptr to !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error @+1 {{index #1 picks a field of a struct, so it must be a number}}
  %0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{`!llvm.struct<(i8)>` has no field 1}}
  %0 = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{index #1 goes into `i8`, which has no parts}}
  %0 = llvm.getelementptr %p[0, 0] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{an atomic access needs an `alignment`}}
  %0 = llvm.load %p atomic acquire : !llvm.ptr -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{only a pointer can be `dereferenceable`}}
  %0 = llvm.load %p dereferenceable<bytes = 1> : !llvm.ptr -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{a store cannot acquire}}
  llvm.store %p, %p atomic acquire {alignment = 8} : !llvm.ptr, !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i8) {
  // expected-error @+1 {{`fadd` needs a float or a fixed vector of floats, not `i8`}}
  %0 = llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i4) {
  // expected-error @+1 {{an atomic access needs a pointer, or a number of 8, 16, 32… bits, not `i4`}}
  %0 = llvm.cmpxchg %p, %i, %i monotonic monotonic : !llvm.ptr, i4
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{an exchange that fails stores nothing, so it cannot release}}
  %0 = llvm.cmpxchg %p, %p, %p seq_cst release : !llvm.ptr, !llvm.ptr
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the ordering must be `acquire`, `release`, `acq_rel` or `seq_cst`}}
  llvm.fence monotonic
  llvm.return
}

// -----

llvm.func @f(%a: !llvm.array<2 x i8>) {
  // expected-error @+1 {{`!llvm.array<2 x i8>` has no part at the position [2]}}
  %0 = llvm.extractvalue %a[2] : !llvm.array<2 x i8>
  llvm.return
}

// -----

llvm.func @f(%v: vector<[2]xi8>) {
  // expected-error @+1 {{the mask of a scalable vector must be all zeros}}
  %0 = llvm.shufflevector %v, %v [1] : vector<[2]xi8>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{an `f32` cannot have the type `f64`}}
  %0 = llvm.mlir.constant(1.0 : f32) : f64
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{`vector<3xi8>` has 3 elements, but the value has 2}}
  %0 = llvm.mlir.constant(dense<1> : vector<2xi8>) : vector<3xi8>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{field #0 must be a number of type `i16`}}
  %0 = llvm.mlir.constant([1 : i8]) : !llvm.struct<(i16)>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{element #0 needs 1 fields, but it has 2}}
  %0 = llvm.mlir.constant([[1 : i8, 2 : i8]]) : !llvm.array<1 x struct<(i8)>>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{there is no function `@missing`}}
  llvm.call @missing() : () -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{the callee takes 1 arguments, but is given 0}}
  llvm.call @f() : () -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the result differs from that of the callee, `!llvm.func<void ()>`}}
  %0 = llvm.call @f() : () -> i8
  llvm.return
}

// -----

llvm.func @f(...) {
  // expected-error @+1 {{`@f` is variadic, so the call must say `vararg(!llvm.func<void (...)>)`}}
  llvm.call @f() : () -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{an indirect call goes through a pointer, not `i8`}}
  llvm.call %i() : i8, () -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the name of an intrinsic starts with `llvm.`}}
  llvm.call_intrinsic "sqrt"() : () -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{the function returns nothing, but a value is given}}
  llvm.return %i : i8
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{there are 2 successors, but 1 branch weights}}
  llvm.switch %i : i8, ^a [1: ^a] {branch_weights = array<i32: 1>}
^a:
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the block after `unwind` must start with `llvm.landingpad`}}
  llvm.invoke @f() to ^a unwind ^a : () -> ()
^a:
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{a function with a landing pad needs a `personality`}}
  %0 = llvm.landingpad cleanup : i32
  llvm.return
}

// -----

llvm.func @f() {
  llvm.blocktag <id = 1>
  // expected-error @+1 {{another block of this function has the same tag}}
  llvm.blocktag <id = 1>
  llvm.return
}

// -----

llvm.func @f(%v: vector<7xf32>) {
  // expected-error @+1 {{one of the operands' elements for each entry of the mask}}
  %0 = "llvm.shufflevector"(%v, %v) <{mask = array<i32: 0>}> : (vector<7xf32>, vector<7xf32>) -> vector<7xf32>
  llvm.return
}
