// REQUIRES: libLLVM
// RUN: rappel compile %s -g | FileCheck %s
// RUN: rappel compile %s -g -O1 -o %t.o
// RUN: rappel compile %s -g -o %t.o

// A region's function has a subprogram of its own, in which the code of @f counts as inlined.
// CHECK-DAG: define internal void @{{.*}} !dbg ![[TEAM:[0-9]+]]
// CHECK-DAG: define internal i32 @{{.*}} !dbg ![[TASK:[0-9]+]]
// CHECK-DAG: ![[TEAM]] = distinct !DISubprogram(name: "f.omp.parallel", {{.*}} line: 2,
// CHECK-DAG: ![[TASK]] = distinct !DISubprogram(name: "f.omp.task", {{.*}} line: 3,
// CHECK-DAG: call void @g(), !dbg !DILocation(line: 4, column: 1, scope: !{{[0-9]+}}, inlinedAt:
llvm.func @f(%later: i1) {
  omp.parallel {
    omp.task if(%later) {
      llvm.call @g() : () -> () loc("a.f90":4:1)
      omp.terminator
    } loc("a.f90":3:1)
    omp.terminator
  } loc("a.f90":2:1)
  llvm.return
} loc("a.f90":1:1)

llvm.func @g() {
  llvm.return
}
