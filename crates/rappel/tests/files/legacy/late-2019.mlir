// RUN: rappel upgrade %s | rappel opt | FileCheck %s
// RUN: rappel compile %s -o %t.ll

// CHECK: affine_map<(d0) -> (d0 * 2)>
#double = (d0) -> (d0 * 2)

// CHECK: llvm.func @second(%arg0: !llvm.ptr) -> vector<2xf32>
func @second(%p: !llvm<"{ i8*, [1 x <2 x float>] }*">) -> !llvm<"<2 x float>"> {
  // CHECK: -> !llvm.struct<(ptr, array<1 x vector<2xf32>>)>
  %s = llvm.load %p : !llvm<"{ i8*, [1 x <2 x float>] }*">
  %v = llvm.extractvalue %s[1 : index, 0 : index] : !llvm<"{ i8*, [1 x <2 x float>] }">
  llvm.return %v : !llvm<"<2 x float>">
}

// CHECK: func.func @loop
func @loop(%m: memref<?xindex>, %one: index) {
  // CHECK: memref.dim %arg0, %c0
  %n = dim %m, 0 : memref<?xindex>
  %k = affine.apply #double(%n)
  // CHECK: scf.for
  loop.for %i = %one to %n step %one {
    // CHECK: arith.divsi
    %x = divis %k, %i : index
    store %x, %m[%i] : memref<?xindex>
    "loop.terminator"() : () -> ()
  }
  return
}
