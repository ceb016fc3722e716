// This file is printed as it is written, and comes back from the generic form.
// RUN: grep -v ^// %s > %t
// RUN: rappel opt %s | diff -B %t -
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | diff -B %t -

module {
  llvm.func @arithmetic(%arg0: i32, %arg1: f32, %arg2: vector<4xi32>, %arg3: !llvm.ptr) {
    %0 = llvm.add %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = llvm.sdiv exact %arg2, %arg2 : vector<4xi32>
    %2 = llvm.or disjoint %arg0, %arg0 : i32
    %3 = llvm.xor %arg0, %arg0 : i32
    %4 = llvm.fmul %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, afn>} : f32
    %5 = llvm.fneg %arg1 : f32
    %6 = llvm.icmp "ule" %arg2, %arg2 : vector<4xi32>
    %7 = llvm.fcmp "_true" %arg1, %arg1 {fastmathFlags = #llvm.fastmath<fast>} : f32
    %8 = llvm.select %6, %arg2, %arg2 : vector<4xi1>, vector<4xi32>
    %9 = llvm.freeze %arg3 : !llvm.ptr
    llvm.return
  }
  llvm.func @casts(%arg0: i32, %arg1: f32, %arg2: !llvm.ptr, %arg3: vector<2xf32>) {
    %0 = llvm.trunc %arg0 overflow<nsw> : i32 to i8
    %1 = llvm.zext nneg %arg0 : i32 to i64
    %2 = llvm.uitofp nneg %arg0 : i32 to f64
    %3 = llvm.inttoptr %arg0 dereferenceable<bytes = 4, mayBeNull = true> : i32 to !llvm.ptr
    %4 = llvm.addrspacecast %arg2 : !llvm.ptr to !llvm.ptr<1>
    %5 = llvm.bitcast %arg3 : vector<2xf32> to i64
    %6 = llvm.fpext %arg3 : vector<2xf32> to vector<2xf64>
    %7 = llvm.fptrunc %arg1 : f32 to f16
    %8 = llvm.ptrtoint %arg2 : !llvm.ptr to i64
    %9 = llvm.fptosi %arg1 : f32 to i16
    llvm.return
  }
  llvm.func @memory(%arg0: i32, %arg1: !llvm.ptr, %arg2: f32) {
    %0 = llvm.alloca inalloca %arg0 x f32 {alignment = 8 : i64} : (i32) -> !llvm.ptr
    %1 = llvm.getelementptr inbounds|nuw %arg1[%arg0, 1, -2] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8, array<4 x i8>)>
    %2 = llvm.load volatile %arg1 atomic syncscope("agent") acquire invariant {alignment = 4 : i64} : !llvm.ptr -> i32
    llvm.store %arg0, %arg1 invariant_group {nontemporal} : i32, !llvm.ptr
    %3 = llvm.atomicrmw volatile fadd %arg1, %arg2 syncscope("agent") seq_cst : !llvm.ptr, f32
    %4 = llvm.cmpxchg weak %arg1, %arg0, %arg0 acq_rel monotonic : !llvm.ptr, i32
    llvm.fence release
    %5 = llvm.va_arg %arg1 : (!llvm.ptr) -> i32
    llvm.return
  }
  llvm.func @parts(%arg0: !llvm.struct<(i8, array<2 x i32>)>, %arg1: vector<2xi32>) {
    %0 = llvm.extractvalue %arg0[1, 0] : !llvm.struct<(i8, array<2 x i32>)> 
    %1 = llvm.insertvalue %0, %arg0[1, 1] : !llvm.struct<(i8, array<2 x i32>)> 
    %2 = llvm.extractelement %arg1[%0 : i32] : vector<2xi32>
    %3 = llvm.insertelement %2, %arg1[%0 : i32] : vector<2xi32>
    %4 = llvm.shufflevector %arg1, %3 [3, -1, 0] : vector<2xi32> 
    llvm.return
  }
  llvm.func @constants() {
    %0 = llvm.mlir.constant(1 : index) : i64
    %1 = llvm.mlir.constant("ab") : !llvm.array<2 x i8>
    %2 = llvm.mlir.constant([1.500000e+00 : f32, 2 : i8]) : !llvm.struct<(f32, i8)>
    %3 = llvm.mlir.constant(dense<1> : vector<2x2xi8>) : !llvm.array<2 x vector<2xi8>>
    %4 = llvm.mlir.constant([[1 : i8], #llvm.zero, #llvm.undef]) : !llvm.array<3 x struct<(i8)>>
    %5 = llvm.mlir.poison : i8
    %6 = llvm.mlir.none : !llvm.token
    %7 = llvm.dso_local_equivalent @constants : !llvm.ptr
    llvm.return
  }
}
