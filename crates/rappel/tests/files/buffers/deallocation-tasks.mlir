// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// CHECK-LABEL: @task_frees
// CHECK: omp.task
// CHECK-NEXT: memref.dealloc
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @task_frees() {
  %a = memref.alloc() : memref<i32>
  func.call @use(%a) : (memref<i32>) -> ()
  omp.task {
    memref.dealloc %a : memref<i32>
    omp.terminator
  }
  return
}

// CHECK-LABEL: @free_waits
// CHECK: omp.taskwait
// CHECK-NEXT: memref.dealloc
func.func @free_waits() {
  %a = memref.alloc() : memref<i32>
  omp.task {
    func.call @use(%a) : (memref<i32>) -> ()
    omp.terminator
  }
  return
}

func.func private @use(memref<i32>)
