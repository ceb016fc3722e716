// RUN: rappel compile %s --split-input-file --verify-diagnostics --target amdgcn-amd-amdhsa

func.func @shared() {
  // expected-error @+1 {{the stack of this target is in address space 5, not in 3}}
  %m = memref.alloca() : memref<4xf32, 3>
  memref.dealloc %m : memref<4xf32, 3>
  return
}

// -----

// expected-error @+1 {{a kernel cannot return a value}}
llvm.func @gives(%x: i32) -> i32 attributes {rocdl.kernel} { llvm.return %x : i32 }

// -----

// expected-error @+1 {{must be a string such as}}
llvm.func @sizes() attributes {rocdl.flat_work_group_size = "many"} { llvm.return }
