// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK-LABEL: @flags
// CHECK-NEXT: add nuw nsw i32 %0, %0
// CHECK-NEXT: udiv exact i32
// CHECK-NEXT: or disjoint i32
// CHECK-NEXT: zext nneg i32 %0 to i64
// CHECK-NEXT: fmul nnan contract float
// CHECK-NEXT: fcmp ninf uno float
// CHECK-NEXT: icmp ule i32
// CHECK-NEXT: select nsz i1 %{{.*}}, float
// CHECK-NEXT: select i1 %{{.*}}, i32
// CHECK-NEXT: ret i32 %0
llvm.func @flags(%i: i32, %f: f32) -> i32 {
  %0 = llvm.add %i, %i overflow<nsw, nuw> : i32
  %1 = llvm.udiv exact %i, %i : i32
  %2 = llvm.or disjoint %i, %i : i32
  %3 = llvm.zext nneg %i : i32 to i64
  %4 = llvm.fmul %f, %f {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
  %5 = llvm.fcmp "uno" %f, %f {fastmathFlags = #llvm.fastmath<ninf>} : f32
  %6 = llvm.icmp "ule" %i, %i : i32
  %7 = llvm.select %6, %f, %f {fastmathFlags = #llvm.fastmath<nsz>} : i1, f32
  %8 = llvm.select %6, %i, %i {fastmathFlags = #llvm.fastmath<nsz>} : i1, i32
  %same = llvm.bitcast %i : i32 to i32
  llvm.return %same : i32
}

// CHECK-LABEL: @memory
// CHECK-NEXT: alloca i64, i64 %1, align 8
// CHECK-NEXT: load i64, ptr %0, align 4
// CHECK-NEXT: store atomic volatile i64 %1, ptr %0 syncscope("agent") release, align 16
// CHECK-NEXT: getelementptr inbounds nuw { i8, [4 x i16] }, ptr %0, i32 0, i32 1, i64 %1
// CHECK-NEXT: atomicrmw xor ptr %0, i64 %1 seq_cst, align 8
// CHECK-NEXT: cmpxchg weak ptr %0, i64 %1, i64 %1 acq_rel monotonic, align 8
// CHECK-NEXT: fence acquire
llvm.func @memory(%p: !llvm.ptr, %n: i64) {
  %0 = llvm.alloca %n x i64 : (i64) -> !llvm.ptr
  %1 = llvm.load %p : !llvm.ptr -> i64
  llvm.store volatile %n, %p atomic syncscope("agent") release {alignment = 16} : i64, !llvm.ptr
  %2 = llvm.getelementptr inbounds|nuw %p[0, 1, %n] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, array<4 x i16>)>
  %3 = llvm.atomicrmw _xor %p, %n seq_cst : !llvm.ptr, i64
  %4 = llvm.cmpxchg weak %p, %n, %n acq_rel monotonic : !llvm.ptr, i64
  llvm.fence acquire
  llvm.return
}

// CHECK-LABEL: @parts
// CHECK-NEXT: shufflevector <2 x i8> %0, <2 x i8> %0, <3 x i32> <i32 3, i32 poison, i32 0>
// CHECK-NEXT: %[[E:.*]] = extractvalue { [2 x i8] } %1, 0, 1
// CHECK-NEXT: insertelement <2 x i8> %0, i8 %[[E]], i8 %[[E]]
llvm.func @parts(%v: vector<2xi8>, %s: !llvm.struct<(array<2 x i8>)>) {
  %0 = llvm.shufflevector %v, %v [3, -1, 0] : vector<2xi8>
  %1 = llvm.extractvalue %s[0, 1] : !llvm.struct<(array<2 x i8>)>
  %2 = llvm.insertelement %1, %v[%1 : i8] : vector<2xi8>
  llvm.return
}

// The element type goes to the indirect operand, with or without the spare dictionary that MLIR 22 needs.
// CHECK-LABEL: @assembly
// CHECK-COUNT-2: call void asm sideeffect "inc $0", "=*m"(ptr elementtype(i32) %0)
llvm.func @assembly(%p: !llvm.ptr) {
  llvm.inline_asm has_side_effects operand_attrs = [{elementtype = i32}] "inc $0", "=*m" %p : (!llvm.ptr) -> ()
  llvm.inline_asm has_side_effects operand_attrs = [{}, {elementtype = i32}] "inc $0", "=*m" %p : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @greatest_alignment
// CHECK: align 4294967296
llvm.func @greatest_alignment(%p: !llvm.ptr) {
  %0 = llvm.load %p : !llvm.ptr -> vector<4294967295xf32>
  llvm.return
}
