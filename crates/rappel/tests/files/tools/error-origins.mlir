// An error tells where its op comes from, whichever stage finds it.
// RUN: not rappel compile %s --split-input-file 2>&1 | FileCheck %s
// RUN: not rappel compile %s --split-input-file --error-format json 2>&1 | FileCheck %s --check-prefix=JSON

// CHECK: error: func.return
// CHECK: {{^}}model.py:12:7: note: it comes from here
// JSON: "notes":[{"column":7,"file":"model.py","line":12,"message":"it comes from here","severity":"note"}]
func.func @verified(%x: i32) -> i64 {
  return %x : i32 loc("model.py":12:7)
}

// CHECK: error: `%x` is used as `f32`
// CHECK: {{^}}a.py:1:2: note: it comes from here, in `layer`
// CHECK-NEXT: {{^}}b.py:3:4: note: it is called from here
func.func @parsed(%x: i32) {
  %y = arith.addf %x, %x
      : f32 loc(#call)
  return
}

// CHECK: error: `%absent`
// CHECK-NOT: other.py
func.func @without(%x: i32) {
  %y = arith.addi %x, %absent : i32
  return loc("other.py":1:1)
} loc("other.py":2:2)

// CHECK: error: memref.dma_wait
// CHECK: {{^}}a.py:5:6: note: it comes from here
// CHECK-NEXT: {{^}}note: it comes from `line\nbreak`
func.func @lowered(%tag: memref<1xi32>, %i: index) {
  memref.dma_wait %tag[%i], %i : memref<1xi32> loc(fused["a.py":5:6, "line\nbreak"])
  return
}

// CHECK: error: llvm.resume
// CHECK: {{^}}c.cpp:7:8: note
llvm.func @exported(%x: i32) {
  llvm.resume %x : i32 loc("c.cpp":7:8)
}
#callee = loc("layer"("a.py":1:2))
#call = loc(callsite(#callee at "b.py":3:4))

// -----

// CHECK: error: expected
// CHECK: {{^}}d.py:9:1: note
module {
  func.func @signature(%x i32, %y: i32 loc("argument.py":1:1)) {
    return loc("other.py":1:1)
  } loc(#function)
}
#function = loc("d.py":9:1)
