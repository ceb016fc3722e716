// RUN: not rappel compile %s 2>&1 | FileCheck %s

func.func @too_few(%m: memref<4xi8>) {
  // CHECK: error: {{.*}}takes 1 indices, but there are 0
  %x = memref.generic_atomic_rmw %m[] : memref<4xi8> {
  ^bb0(%old: i8):
    memref.atomic_yield %old : i8
  }
  return
}

func.func @too_many(%m: memref<4xi8>, %i: index) {
  // CHECK: error: {{.*}}takes 1 indices, but there are 2
  %x = memref.generic_atomic_rmw %m[%i, %i] : memref<4xi8> {
  ^bb0(%old: i8):
    memref.atomic_yield %old : i8
  }
  return
}
