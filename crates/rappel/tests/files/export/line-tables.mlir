// RUN: rappel compile -g %s | FileCheck %s

// CHECK: define i32 @twice(i32 %0) !dbg ![[TWICE:[0-9]+]]
// CHECK: add i32 %0, %0, !dbg !DILocation(line: [[@LINE+5]], column: 10, scope: ![[TWICE]])
// CHECK: mul i32 {{.*}}, !dbg !DILocation(line: 70, column: 5,
// CHECK-DAG: ![[TWICE]] = distinct !DISubprogram(name: "twice",{{.*}} line: [[@LINE+2]],
// CHECK-DAG: !DIFile(filename: "kernel.py", directory: "/src")
func.func @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  %square = arith.muli %sum, %sum : i32 loc("/src/kernel.py":70:5)
  return %square : i32
}
