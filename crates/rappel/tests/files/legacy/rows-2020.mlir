// RUN: rappel compile %s --split-input-file -o %t.ll
// RUN: rappel upgrade %s | rappel opt --mlir-print-local-scope | FileCheck %s

// CHECK: @scalars(i7, f16, bf16, f32, f64, f80, f128, vector<4xf32>, !llvm.array<2 x f64>, vector<1xi64>)
llvm.func @scalars(!llvm.i7, !llvm.half, !llvm.bfloat, !llvm.float, !llvm.double, !llvm.x86_fp80, !llvm.fp128,
                   !llvm.vec<4 x float>, !llvm.array<2 x double>, !llvm.x86_mmx)

// -----

// CHECK: @restrict(!llvm.ptr {llvm.noalias}, !llvm.ptr)
llvm.func @restrict(!llvm.ptr {llvm.noalias = true}, !llvm.ptr {llvm.noalias = false})

// -----

llvm.func @field(%p: !llvm.ptr<struct<(i8, float)>>) {
  %one = llvm.mlir.constant(1 : i32) : !llvm.i32
  // CHECK: llvm.getelementptr %arg0[%{{.*}}, 1]
  %0 = llvm.getelementptr %p[%one, %one] : (!llvm.ptr<struct<(i8, float)>>, !llvm.i32, !llvm.i32) -> !llvm.ptr<float>
  llvm.return
}

// -----

// CHECK: func.func private @hidden() {
func @hidden() attributes {sym_visibility = "private"} {
  return
}

// CHECK-LABEL: @control
func @control(%c: i1) {
  // CHECK-NEXT: constant @hidden : () -> ()
  %f = constant @hidden : () -> ()
  // CHECK-NEXT: call_indirect
  call_indirect %f() : () -> ()
  // CHECK-NEXT: cf.cond_br
  cond_br %c, ^a, ^b
^a:
  // CHECK: call @hidden
  "std.call"() {callee = @hidden} : () -> ()
  // CHECK-NEXT: cf.br
  br ^b
^b:
  std.return
}

// -----

// CHECK-LABEL: @integers
func @integers(%i: i32, %c: i1) {
  // CHECK-NEXT: arith.addi
  %0 = addi %i, %i : i32
  // CHECK-NEXT: arith.subi
  %1 = subi %i, %i : i32
  // CHECK-NEXT: arith.muli
  %2 = muli %i, %i : i32
  // CHECK-NEXT: arith.andi
  %3 = and %i, %i : i32
  // CHECK-NEXT: arith.ori
  %4 = or %i, %i : i32
  // CHECK-NEXT: arith.xori
  %5 = xor %i, %i : i32
  // CHECK-NEXT: arith.divsi
  %6 = divi_signed %i, %i : i32
  // CHECK-NEXT: arith.divui
  %7 = divi_unsigned %i, %i : i32
  // CHECK-NEXT: arith.remsi
  %8 = remi_signed %i, %i : i32
  // CHECK-NEXT: arith.remui
  %9 = remi_unsigned %i, %i : i32
  // CHECK-NEXT: arith.shli
  %10 = shift_left %i, %i : i32
  // CHECK-NEXT: arith.shrsi
  %11 = shift_right_signed %i, %i : i32
  // CHECK-NEXT: arith.shrui
  %12 = shift_right_unsigned %i, %i : i32
  // CHECK-NEXT: arith.extsi
  %13 = sexti %i : i32 to i64
  // CHECK-NEXT: arith.extui
  %14 = zexti %i : i32 to i64
  // CHECK-NEXT: arith.trunci
  %15 = trunci %i : i32 to i8
  // CHECK-NEXT: arith.index_cast
  %16 = index_cast %i : i32 to index
  // CHECK-NEXT: arith.sitofp
  %17 = sitofp %i : i32 to f32
  // CHECK-NEXT: arith.cmpi slt,
  %18 = cmpi "slt", %i, %i : i32
  // CHECK-NEXT: arith.select
  %19 = select %c, %i, %i : i32
  return
}

// CHECK-LABEL: @floats
func @floats(%x: f32) {
  // CHECK-NEXT: arith.addf
  %0 = addf %x, %x : f32
  // CHECK-NEXT: arith.subf
  %1 = subf %x, %x : f32
  // CHECK-NEXT: arith.mulf
  %2 = mulf %x, %x : f32
  // CHECK-NEXT: arith.divf
  %3 = divf %x, %x : f32
  // CHECK-NEXT: arith.remf
  %4 = remf %x, %x : f32
  // CHECK-NEXT: math.copysign
  %5 = copysign %x, %x : f32
  // CHECK-NEXT: arith.negf
  %6 = negf %x : f32
  // CHECK-NEXT: math.absf
  %7 = absf %x : f32
  // CHECK-NEXT: math.ceil
  %8 = ceilf %x : f32
  // CHECK-NEXT: math.floor
  %9 = floorf %x : f32
  // CHECK-NEXT: math.sqrt
  %10 = sqrt %x : f32
  // CHECK-NEXT: math.exp
  %11 = std.exp %x : f32
  // CHECK-NEXT: math.log2
  %12 = log2 %x : f32
  // CHECK-NEXT: arith.extf
  %13 = fpext %x : f32 to f64
  // CHECK-NEXT: arith.truncf
  %14 = fptrunc %x : f32 to f16
  // CHECK-NEXT: arith.fptosi
  %15 = fptosi %x : f32 to i32
  // CHECK-NEXT: arith.cmpf olt,
  %16 = cmpf "olt", %x, %x : f32
  return
}

// -----

// CHECK: memref.global "private" @table
global_memref "private" @table : memref<4xf32> = dense<1.0>

// CHECK-LABEL: @memory
func @memory(%n: index) {
  // CHECK-NEXT: memref.get_global
  %m = get_global_memref @table : memref<4xf32>
  // CHECK-NEXT: memref.alloc(%arg0)
  %heap = alloc(%n) : memref<?xf32>
  // CHECK-NEXT: memref.alloca()
  %stack = alloca() : memref<f32>
  // CHECK-NEXT: memref.load
  %x = load %m[%n] : memref<4xf32>
  // CHECK-NEXT: memref.store
  store %x, %stack[] : memref<f32>
  // CHECK-NEXT: memref.atomic_rmw maximumf
  %0 = atomic_rmw "maxf" %x, %stack[] : (f32, memref<f32>) -> f32
  // CHECK-NEXT: memref.dim
  %1 = dim %heap, %n : memref<?xf32>
  // CHECK-NEXT: memref.cast
  %2 = memref_cast %m : memref<4xf32> to memref<?xf32>
  // CHECK-NEXT: memref.subview
  %3 = subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32, offset: 1, strides: [1]>
  // CHECK-NEXT: memref.dealloc
  dealloc %heap : memref<?xf32>
  return
}

// -----

// CHECK-LABEL: @complex
func @complex(%x: f32) {
  // CHECK-NEXT: complex.create
  %z = create_complex %x, %x : complex<f32>
  // CHECK-NEXT: complex.add
  %0 = addcf %z, %z : complex<f32>
  // CHECK-NEXT: complex.sub
  %1 = subcf %z, %z : complex<f32>
  // CHECK-NEXT: complex.re
  %2 = re %z : complex<f32>
  // CHECK-NEXT: complex.im
  %3 = im %z : complex<f32>
  return
}

// -----

// CHECK-LABEL: @reductions
func @reductions(%f: vector<2xf32>, %i: vector<2xi8>) {
  // CHECK-NEXT: vector.reduction <maxnumf>
  %0 = vector.reduction "max", %f : vector<2xf32> into f32
  // CHECK-NEXT: vector.reduction <minnumf>
  %1 = vector.reduction "min", %f : vector<2xf32> into f32
  // CHECK-NEXT: vector.reduction <maxsi>
  %2 = vector.reduction "max", %i : vector<2xi8> into i8
  // CHECK-NEXT: vector.reduction <minsi>
  %3 = vector.reduction "min", %i : vector<2xi8> into i8
  return
}

// -----

// CHECK: llvm.mlir.global internal constant @numbered
"llvm.mlir.global"() ({}) {constant, linkage = 1 : i64, sym_name = "numbered", type = !llvm.i32, value = 4 : i32} : () -> ()
