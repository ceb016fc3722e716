// RUN: rappel run %s | FileCheck %s
// RUN: not rappel compile %s --target x86_64-windows-msvc 2>&1 | FileCheck %s --check-prefix=WINDOWS

// WINDOWS: error: {{.*}}could not be freed
func.func @make() -> memref<4xi32> attributes {llvm.bareptr} {
  %m = memref.alloc() {alignment = 4096} : memref<4xi32>
  return %m : memref<4xi32>
}

func.func @main() {
  %m = call @make() : () -> memref<4xi32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  %excess = affine.apply affine_map<(a) -> (a mod 4096)>(%address)
  // CHECK: 0
  vector.print %excess : index
  memref.dealloc %m : memref<4xi32>
  return
}
