// RUN: rappel translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @operands_then_attributes
llvm.func @operands_then_attributes(%x: f32, %n: i64, %p: !llvm.ptr, %q: !llvm.ptr<1>, %m: vector<4xi1>, %c: i1) {
  // CHECK-NEXT: call nnan float @llvm.sqrt.f32(float %0)
  %0 = llvm.intr.sqrt(%x) {fastmathFlags = #llvm.fastmath<nnan>} : (f32) -> f32
  // CHECK-NEXT: call void @llvm.memcpy.p0.p1.i64(ptr %2, ptr addrspace(1) %3, i64 %1, i1 true)
  "llvm.intr.memcpy"(%p, %q, %n) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr<1>, i64) -> ()
  // CHECK-NEXT: call ptr @llvm.invariant.start.p1(i64 8, ptr addrspace(1) %3)
  %1 = llvm.intr.invariant.start 8, %q : !llvm.ptr<1>
  // CHECK-NEXT: call { i64, i1 } @llvm.umul.with.overflow.i64(
  %2 = "llvm.intr.umul.with.overflow"(%n, %n) : (i64, i64) -> !llvm.struct<(i64, i1)>
  // CHECK-NEXT: call <4 x half> @llvm.masked.load.v4f16.p0(ptr align 2 %2, <4 x i1> %4, <4 x half> poison)
  %3 = llvm.intr.masked.load %p, %m {alignment = 2 : i32} : (!llvm.ptr, vector<4xi1>) -> vector<4xf16>
  // CHECK-NEXT: @llvm.experimental.constrained.fptrunc.f16.f32(float %0, metadata !"round.upward", metadata !"fpexcept.strict")
  %4 = llvm.intr.experimental.constrained.fptrunc %x upward strict : f32 to f16
  // CHECK-NEXT: call void @llvm.assume(i1 %5){{$}}
  // CHECK-NEXT: call void @llvm.assume(i1 true) [ "align"(ptr %2, i64 %1) ]
  llvm.intr.assume %c ["align"(%p, %n : !llvm.ptr, i64)] : i1
  llvm.return
}

// -----

// CHECK-LABEL: @by_name
llvm.func @by_name(%x: f64) {
  // CHECK-NEXT: call i8 @llvm.fptosi.sat.i8.f64(double %0)
  %0 = llvm.call_intrinsic "llvm.fptosi.sat"(%x) : (f64) -> i8
  // CHECK-NEXT: call void @llvm.x86.sse2.pause()
  llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> ()
  llvm.return
}

// -----

// CHECK-LABEL: @lifetime_sees_through_a_cast_that_does_nothing
// CHECK: call void @llvm.lifetime.start.p0(
llvm.func @lifetime_sees_through_a_cast_that_does_nothing(%n: i32) {
  %slot = llvm.alloca %n x i8 : (i32) -> !llvm.ptr
  %same = llvm.bitcast %slot : !llvm.ptr to !llvm.ptr
  llvm.intr.lifetime.start %same : !llvm.ptr
  llvm.return
}

// -----

llvm.func @unknown_name() {
  // expected-error @+1 {{`llvm.teleport` is not an intrinsic}}
  llvm.call_intrinsic "llvm.teleport"() : () -> ()
  llvm.return
}

// -----

llvm.func @wrong_class(%x: f32) {
  // expected-error @+1 {{argument #0 of `llvm.ctpop` must be an integer}}
  %0 = llvm.call_intrinsic "llvm.ctpop"(%x) : (f32) -> f32
  llvm.return
}

// -----

llvm.func @wrong_result(%x: f32) {
  // expected-error @+1 {{`llvm.fabs` gives `float`, not `double`}}
  %0 = llvm.call_intrinsic "llvm.fabs"(%x) : (f32) -> f64
  llvm.return
}

// -----

llvm.func @variable_immediate(%n: i32) {
  // expected-error @+1 {{argument #0 of `llvm.returnaddress` must be a constant}}
  %0 = llvm.call_intrinsic "llvm.returnaddress"(%n) : (i32) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @immediate_out_of_range(%p: !llvm.ptr) {
  // expected-error @+1 {{must be from 0 to 3}}
  "llvm.intr.prefetch"(%p) <{rw = 0 : i32, hint = 4 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @short_mask(%p: !llvm.ptr, %v: vector<4xi8>, %m: vector<2xi1>) {
  // expected-error @+1 {{must be `vector<4xi1>`}}
  llvm.intr.masked.store %v, %p, %m {alignment = 1 : i32} : vector<4xi8>, vector<2xi1> into !llvm.ptr
  llvm.return
}

// -----

llvm.func @odd_bytes(%x: i24) {
  // expected-error @+1 {{a multiple of 16 bits}}
  %0 = llvm.intr.bswap(%x) : (i24) -> i24
  llvm.return
}

// -----

llvm.func @part_out_of_range(%v: vector<4xi8>) {
  // expected-error @+1 {{the part must lie within the vector}}
  %0 = llvm.intr.vector.extract %v[4] : vector<2xi8> from vector<4xi8>
  llvm.return
}

// -----

llvm.func @lifetime_of_an_argument(%p: !llvm.ptr) {
  // expected-error @+1 {{only the result of an `llvm.alloca` has a lifetime}}
  llvm.intr.lifetime.end %p : !llvm.ptr
  llvm.return
}

// -----

llvm.func @unknown_assumption(%c: i1) {
  // expected-error @+1 {{`lucky` is not an attribute of LLVM}}
  llvm.intr.assume %c ["lucky"()] : i1
  llvm.return
}

// -----

llvm.func @misstated_result_is_used(%x: i32) -> i64 {
  // expected-error @+1 {{`llvm.abs` gives `i32` here, not `i64`}}
  %0 = "llvm.intr.abs"(%x) <{is_int_min_poison = false}> : (i32) -> i64
  llvm.return %0 : i64
}

// -----

llvm.func @fixed_arguments(%list: !llvm.ptr) {
  // expected-error @+1 {{only a variadic function has arguments to start at}}
  llvm.intr.vastart %list : !llvm.ptr
  llvm.return
}

// -----

llvm.func @llvm.sqrt.i32(i32) -> i32
llvm.func @declared_by_hand(%x: i32) {
  // expected-error @+1 {{argument #0 of `llvm.sqrt` must be a float}}
  %0 = llvm.call @llvm.sqrt.i32(%x) : (i32) -> i32
  llvm.return
}

// -----

llvm.func @negative_size(%p: !llvm.ptr) {
  // expected-error @+1 {{the size must be -1 or more}}
  %0 = llvm.intr.invariant.start -2, %p : !llvm.ptr
  llvm.return
}
