// MLIR's verifier lets these through, and LLVM's would not.
// RUN: rappel opt %s --split-input-file
// RUN: rappel translate %s --mlir-to-llvmir --split-input-file --verify-diagnostics

llvm.func @f(%i: i8) {
  // expected-error @+1 {{`i16` is not narrower than `i8`}}
  %0 = llvm.trunc %i : i8 to i16
  llvm.return
}

// -----

llvm.func @f(%f: f16) {
  // expected-error @+1 {{`bf16` is not wider than `f16`}}
  %0 = llvm.fpext %f : f16 to bf16
  llvm.return
}

// -----

llvm.func @f(%v: vector<2xi8>) {
  // expected-error @+1 {{`vector<2xi8>` and `f32` must have the same shape}}
  %0 = llvm.sitofp %v : vector<2xi8> to f32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @+1 {{`i32` and `f64` must have the same number of bits}}
  %0 = llvm.bitcast %i : i32 to f64
  llvm.return
}

// -----

llvm.func @f(%c: vector<2xi1>, %i: i8) {
  // expected-error @+1 {{a vector of conditions must have the shape of the values, `i8`}}
  %0 = llvm.select %c, %i, %i : vector<2xi1>, i8
  llvm.return
}

// -----

llvm.func @f(%v: vector<2xi8>) {
  // expected-error @+1 {{the two vectors have 2 lanes each, so there is no lane 4}}
  %0 = llvm.shufflevector %v, %v [4] : vector<2xi8>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{a value cannot have the type `!llvm.void`}}
  %0 = llvm.mlir.undef : !llvm.void
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{`!llvm.struct<"s", opaque>` has no size, so it cannot be in memory}}
  %0 = llvm.alloca %i x !llvm.struct<"s", opaque> : (i8) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{the result must be in the address space of the base}}
  %0 = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr<1>, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %v: vector<2xi8>) {
  // expected-error @+1 {{the result must be a vector just if an operand is, and of that shape}}
  %0 = llvm.getelementptr %p[%v] : (!llvm.ptr, vector<2xi8>) -> !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{`!llvm.struct<(i8, vector<[2]xi8>)>` has no size, so it cannot be in memory}}
  %0 = llvm.load %p : !llvm.ptr -> !llvm.struct<(i8, vector<[2]xi8>)>
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{there are two cases for `-1 : i8`}}
  llvm.switch %i : i8, ^a [-1: ^a, 255: ^a]
^a:
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{a function that resumes an exception needs a `personality`}}
  llvm.resume %i : i8
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the first block of a function has no address}}
  %0 = llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
  llvm.blocktag <id = 1>
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{a `musttail` call must be followed at once by a return of its result}}
  llvm.call musttail @f() : () -> ()
  llvm.fence seq_cst
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{a `musttail` call must pass the types that its function takes}}
  llvm.call musttail %p() : !llvm.ptr, () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr {llvm.byval = i8}) {
  // expected-error @+1 {{a `musttail` call must pass argument #0 with the attributes that its function has for it}}
  llvm.call musttail @f(%p) : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{argument #0: `llvm.nonnull` does not apply to `i8`}}
  llvm.call @f(%i) : (i8 {llvm.nonnull}) -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{a call can have only one operand bundle "deopt"}}
  llvm.call @f() ["deopt"(), "deopt"()] : () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{a function that is `amdgpu_kernelcc` cannot be called}}
  llvm.call amdgpu_kernelcc %p() : !llvm.ptr, () -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{the constraints describe 2 operands, but there are 1}}
  llvm.inline_asm "", "r,r" %i : (i8) -> ()
  llvm.return
}

// -----

llvm.func @f(%i: i8) {
  // expected-error @+1 {{`{ax` is not a constraint}}
  llvm.inline_asm "", "{ax" %i : (i8) -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{the constraints have 1 outputs, and the result must be nothing for 0, a value for 1, and else a struct}}
  llvm.inline_asm "", "=r" : () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{operand #0 must be a pointer with an `elementtype` just if its constraint has a `*`}}
  llvm.inline_asm "", "*m" %p : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @f() attributes {personality = @f} {
  // expected-error @+1 {{only `unwind` can lead to a block that starts with a landing pad}}
  llvm.br ^pad
^pad:
  %0 = llvm.landingpad cleanup : i32
  llvm.return
}

// -----

llvm.func @f() -> i8 attributes {personality = @f} {
  %0 = llvm.invoke @f() to ^ok unwind ^pad : () -> i8
^pad:
  %1 = llvm.landingpad cleanup : i32
  llvm.br ^ok
^ok:
  // expected-error @+1 {{this uses the result of an `llvm.invoke` that may have thrown instead}}
  llvm.return %0 : i8
}

// -----

llvm.func @llvm.sqrt.i8(i8) -> i8
llvm.func @f(%i: i8) {
  // expected-error @+1 {{argument #0 of `llvm.sqrt` must be a float or a vector of floats, not `i8`}}
  %0 = llvm.call @llvm.sqrt.i8(%i) : (i8) -> i8
  llvm.return
}

// -----

llvm.func @vast_shuffle(%v: vector<1073741824xi8>) {
  // expected-error @+1 {{fewer than 2^30 lanes}}
  %0 = llvm.shufflevector %v, %v [3] : vector<1073741824xi8>
  llvm.return
}

// -----

llvm.func @vast_atomic(%p: !llvm.ptr, %v: vector<2147483648xf16>) {
  // expected-error @+1 {{at most 2^28 bytes}}
  %0 = llvm.atomicrmw fadd %p, %v seq_cst : !llvm.ptr, vector<2147483648xf16>
  llvm.return
}

// -----

llvm.func @forward(%callee: !llvm.ptr, %huge: !llvm.array<1 x vector<2147483648xi64>>) {
  // expected-error @+1 {{a vector in a call has at most 2^28 bytes}}
  llvm.call %callee(%huge) : !llvm.ptr, (!llvm.array<1 x vector<2147483648xi64>>) -> ()
  llvm.return
}

// -----

llvm.func @tile_on_the_stack(%count: i32) {
  // expected-error @+1 {{cannot be kept on the stack}}
  %slot = llvm.alloca %count x !llvm.x86_amx : (i32) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @tile_from_assembly() {
  // expected-error @+1 {{only an intrinsic can give}}
  %tile = llvm.inline_asm "", "=r" : () -> !llvm.x86_amx
  llvm.return
}

// -----

llvm.func @constant_tile() {
  %tile = llvm.mlir.poison : !llvm.x86_amx
  // expected-error @+1 {{cannot be an argument}}
  %copy = llvm.intr.ssa.copy %tile : !llvm.x86_amx
  llvm.return
}
