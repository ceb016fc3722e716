// Each part has one spelling of MLIR 15, beside typed pointers where it needs them.
// RUN: rappel compile %s --split-input-file -o %t.ll
// RUN: rappel upgrade %s | rappel opt --mlir-print-local-scope | FileCheck %s

// CHECK: @memory(%arg0: !llvm.ptr<3>, %arg1: i64, %arg2: !llvm.ptr)
llvm.func @memory(%shared: !llvm.ptr<i64, 3>, %n: i64, %p: !llvm.ptr<i64>) {
  // CHECK: llvm.store volatile %arg1, %arg0 : i64, !llvm.ptr<3>
  llvm.store volatile %n, %shared : !llvm.ptr<i64, 3>
  // CHECK: llvm.alloca %arg1 x f32 : (i64) -> !llvm.ptr
  %0 = llvm.alloca %n x f32 : (i64) -> !llvm.ptr<f32>
  // CHECK: %[[PAIR:.*]] = llvm.alloca %arg1 x !llvm.struct<(i8, f64)> : (i64) -> !llvm.ptr
  %pair = "llvm.alloca"(%n) : (i64) -> !llvm.ptr<struct<(i8, f64)>>
  // CHECK: llvm.getelementptr %[[PAIR]][%arg1, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, f64)>
  %1 = "llvm.getelementptr"(%pair, %n) {structIndices = dense<[-2147483648, 1]> : tensor<2xi32>}
      : (!llvm.ptr<struct<(i8, f64)>>, i64) -> !llvm.ptr<f64>
  // CHECK: llvm.atomicrmw add %arg2, %arg1 monotonic : !llvm.ptr, i64
  %2 = llvm.atomicrmw add %p, %n monotonic : i64
  // CHECK: llvm.cmpxchg %arg2, %arg1, %arg1 acq_rel monotonic : !llvm.ptr, i64
  %3 = llvm.cmpxchg %p, %n, %n acq_rel monotonic : i64
  llvm.return
}

// -----

!callback = !llvm.ptr<func<void ()>>
!table = !llvm.array<2 x !callback>
// CHECK: @aliases_within_types
llvm.func @aliases_within_types(%p: !llvm.ptr<struct<(!table)>>) {
  // CHECK: llvm.load %arg0 : !llvm.ptr -> !llvm.struct<(array<2 x ptr>)>
  %0 = llvm.load %p : !llvm.ptr<struct<(!table)>>
  llvm.return
}

// -----

// CHECK: @returns_in_memory(!llvm.ptr {llvm.sret = i64})
llvm.func @returns_in_memory(!llvm.ptr<i64> {llvm.sret})

// -----

llvm.func @part_first(%part: vector<2xf32>, %whole: vector<4xf32>) {
  // CHECK: llvm.intr.vector.insert %arg0, %arg1[2] : vector<2xf32> into vector<4xf32>
  %0 = "llvm.intr.vector.insert"(%part, %whole) {pos = 2 : i64} : (vector<2xf32>, vector<4xf32>) -> vector<4xf32>
  llvm.return
}

// -----

llvm.func @personality(...) -> i32
llvm.func @indirect(%f: !llvm.ptr<func<i32 (i32)>>, %x: i32) attributes {personality = @personality} {
  // CHECK: llvm.call %arg0(%arg1) : !llvm.ptr, (i32) -> i32
  %0 = llvm.call %f(%x) : (i32) -> i32
  // CHECK: llvm.invoke %arg0(%arg1) to ^bb1 unwind ^bb2 : !llvm.ptr, (i32) -> i32
  %1 = llvm.invoke %f(%x) to ^done unwind ^failed : (i32) -> i32
^done:
  llvm.return
^failed:
  %pad = llvm.landingpad cleanup : !llvm.struct<(ptr<i8>, i32)>
  llvm.resume %pad : !llvm.struct<(ptr<i8>, i32)>
}

// -----

llvm.func @shuffle(%v: vector<2xf32>) {
  // CHECK: llvm.shufflevector %arg0, %arg0 [3, -1, 0] : vector<2xf32>
  %0 = llvm.shufflevector %v, %v [3 : i32, -1 : i32, 0 : i32] : vector<2xf32>, vector<2xf32>
  llvm.return
}

// -----

llvm.func @members(%s: !llvm.struct<(i8, array<2 x f32>)>) {
  // CHECK: %[[X:.*]] = llvm.extractvalue %arg0[1, 0] :
  %x = llvm.extractvalue %s[1 : i32, 0 : i32] : !llvm.struct<(i8, array<2 x f32>)>
  // CHECK: llvm.insertvalue %[[X]], %arg0[1, 1] :
  %0 = llvm.insertvalue %x, %s[1 : i32, 1 : i32] : !llvm.struct<(i8, array<2 x f32>)>
  // CHECK: llvm.extractvalue %arg0[0] :
  %1 = "llvm.extractvalue"(%s) {position = [0]} : (!llvm.struct<(i8, array<2 x f32>)>) -> i8
  llvm.return
}

// -----

llvm.func @flags(%p: !llvm.ptr, %n: i64, %byte: i8) {
  %yes = llvm.mlir.constant(true) : i1
  %no = llvm.mlir.constant(false) : i1
  %one = llvm.mlir.constant(1 : i32) : i32
  %three = llvm.mlir.constant(3 : i32) : i32
  // CHECK: "llvm.intr.memcpy"(%arg0, %arg0, %arg1) <{isVolatile = true}>
  "llvm.intr.memcpy"(%p, %p, %n, %yes) : (!llvm.ptr, !llvm.ptr, i64, i1) -> ()
  // CHECK: "llvm.intr.memmove"(%arg0, %arg0, %arg1) <{isVolatile = false}>
  "llvm.intr.memmove"(%p, %p, %n, %no) : (!llvm.ptr, !llvm.ptr, i64, i1) -> ()
  // CHECK: "llvm.intr.memset"(%arg0, %arg2, %arg1) <{isVolatile = false}>
  "llvm.intr.memset"(%p, %byte, %n, %no) : (!llvm.ptr, i8, i64, i1) -> ()
  // CHECK: "llvm.intr.ctlz"(%arg1) <{is_zero_poison = true}>
  %0 = "llvm.intr.ctlz"(%n, %yes) : (i64, i1) -> i64
  // CHECK: "llvm.intr.cttz"(%arg1) <{is_zero_poison = false}>
  %1 = "llvm.intr.cttz"(%n, %no) : (i64, i1) -> i64
  // CHECK: "llvm.intr.prefetch"(%arg0) <{cache = 1 : i32, hint = 3 : i32, rw = 1 : i32}>
  "llvm.intr.prefetch"(%p, %one, %three, %one) : (!llvm.ptr, i32, i32, i32) -> ()
  llvm.return
}

// -----

llvm.func @variadic(%from: !llvm.ptr, %to: !llvm.ptr, ...) {
  // CHECK: llvm.intr.vastart %arg0 : !llvm.ptr
  llvm.intr.vastart %from
  // CHECK: llvm.intr.vacopy %arg0 to %arg1 : !llvm.ptr, !llvm.ptr
  llvm.intr.vacopy %from to %to
  // CHECK: llvm.intr.vaend %arg1 : !llvm.ptr
  llvm.intr.vaend %to
  llvm.return
}

// -----

llvm.func @weights(%c: i1) {
  // CHECK: llvm.cond_br %arg0 weights([4, 1]), ^bb1(%arg0 : i1), ^bb2
  llvm.cond_br %c weights(dense<[4, 1]> : vector<2xi32>), ^a(%c : i1), ^b
^a(%x: i1):
  llvm.return
^b:
  llvm.return
}

// -----

// CHECK: @readnone() {{.*}}<other = none, argMem = none, {{.*}}passthrough = ["noinline"]
llvm.func @readnone() attributes {passthrough = ["readnone", "noinline"]}
// CHECK: @writeonly() {{.*}}<other = write, argMem = write,
llvm.func @writeonly() attributes {passthrough = ["writeonly"]}

// -----

llvm.func @no_flags(%x: f32) {
  // CHECK: llvm.fadd %arg0, %arg0 : f32
  %0 = llvm.fadd %x, %x {fastmathFlags = #llvm.fastmath<>} : f32
  llvm.return
}

// -----

llvm.metadata @loops {
  llvm.access_group @group
  llvm.return
}
llvm.func @annotated() {
  // CHECK: {loop_annotation = #llvm.loop_annotation<interleave = <count = 2 : i32>, unroll = <disable = true>, parallelAccesses = <id =
  llvm.br ^next {llvm.loop = {parallel_access = [@loops::@group], options = #llvm.loopopts<disable_unroll = true, interleave_count = 2>}}
^next:
  llvm.return
}

// -----

// CHECK: dense<64> : vector<2xi64>
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<i64, dense<64> : vector<2xi32>>>} {}

// -----

func.func @extremes(%x: f32, %m: memref<f32>, %v: vector<2xf32>, %acc: vector<2x2xf32>) {
  // CHECK: arith.minimumf
  %0 = arith.minf %x, %x : f32
  // CHECK: memref.atomic_rmw maximumf
  %1 = memref.atomic_rmw maxf %x, %m[] : (f32, memref<f32>) -> f32
  // CHECK: reduce ("minimumf")
  %2 = affine.parallel (%i) = (0) to (2) reduce ("minf") -> f32 {
    affine.yield %x : f32
  }
  // CHECK: vector.reduction <minnumf>
  %3 = vector.reduction <minf>, %v : vector<2xf32> into f32
  // CHECK: vector.outerproduct {{.*}}#vector.kind<maximumf>
  %4 = vector.outerproduct %v, %v, %acc {kind = #vector.kind<maxf>} : vector<2xf32>, vector<2xf32>
  // CHECK: vector.contract {{.*}}#vector.kind<minimumf>
  %5 = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"], kind = #vector.kind<minf>} %v, %v, %x : vector<2xf32>, vector<2xf32> into f32
  // CHECK: math.absf
  %6 = math.abs %x : f32
  return
}

// -----

func.func @extract(%v: vector<2x4xf32>) {
  // CHECK: vector.extract %arg0[1] : vector<4xf32> from vector<2x4xf32>
  %0 = vector.extract %v[1] : vector<2x4xf32>
  return
}

// -----

// CHECK: @strides(memref<4xf32, strided<[2], offset: ?>>, memref<f32, strided<[], offset: 3>, 1>)
func.func private @strides(memref<4xf32, offset: ?, strides: [2]>, memref<f32, offset: 3, strides: [], 1>)

// -----

func.func @expand(%m: memref<?xf32>) {
  // CHECK: %[[ALL:.*]] = memref.dim %arg0, %c0
  // CHECK: %[[ROWS:.*]] = arith.divsi %[[ALL]], %c4
  // CHECK: output_shape [%[[ROWS]], 4]
  %0 = memref.expand_shape %m [[0, 1]] : memref<?xf32> into memref<?x4xf32>
  return
}

// -----

func.func @no_results(%n: index) {
  // CHECK: scf.parallel
  // CHECK-NEXT: scf.reduce
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    scf.yield
  }
  return
}

// -----

func.func @segments(%c: i1, %x: i32) {
  // CHECK: cf.cond_br %arg0, ^bb1(%arg1 : i32), ^bb1(%arg1 : i32)
  "cf.cond_br"(%c, %x, %x)[^a, ^a] {operand_segment_sizes = dense<1> : vector<3xi32>} : (i1, i32, i32) -> ()
^a(%y: i32):
  // CHECK: 7: ^bb1(%arg1 : i32)
  "cf.switch"(%y, %x)[^b, ^a] {case_operand_segments = dense<1> : tensor<1xi32>, case_values = dense<7> : vector<1xi32>,
      operand_segment_sizes = dense<[1, 0, 1]> : vector<3xi32>} : (i32, i32) -> ()
^b:
  return
}

// -----

func.func @view(%m: memref<8xf32>, %n: index) {
  // CHECK: memref.subview %arg0[%arg1] [%arg1] [2]
  %0 = "memref.subview"(%m, %n, %n) {operand_segment_sizes = dense<[1, 1, 1, 0]> : vector<4xi32>,
      static_offsets = [-9223372036854775808], static_sizes = [-1], static_strides = [2]}
      : (memref<8xf32>, index, index) -> memref<?xf32, affine_map<(d0)[s0] -> (d0 * 2 + s0)>>
  return
}

// -----

func.func @bounds(%n: index) {
  // CHECK: affine.for %{{.*}} = 1 to %arg0 step 2 iter_args(%{{.*}} = %arg0)
  %0 = "affine.for"(%n, %n) ({
  ^bb0(%i: index, %carried: index):
    "affine.yield"(%i) : (index) -> ()
  }) {lower_bound = affine_map<() -> (1)>, step = 2 : index, upper_bound = affine_map<()[s0] -> (s0)>} : (index, index) -> index
  return
}

// -----

func.func @generic_vectors(%v: vector<2x2xf32>, %row: vector<2xf32>, %x: f32) {
  // CHECK: vector.insert %arg1, %arg0 [1]
  %0 = "vector.insert"(%row, %v) {position = [1]} : (vector<2xf32>, vector<2x2xf32>) -> vector<2x2xf32>
  // CHECK: vector.transpose %arg0, [1, 0]
  %1 = "vector.transpose"(%v) {transp = [1, 0]} : (vector<2x2xf32>) -> vector<2x2xf32>
  // CHECK: iterator_types = ["reduction"]
  %2 = "vector.contract"(%row, %row, %x) {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"], kind = #vector.kind<add>} : (vector<2xf32>, vector<2xf32>, f32) -> f32
  return
}
