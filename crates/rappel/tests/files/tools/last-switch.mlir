// The last word about a switch counts.
// RUN: rappel compile %s -g --c-interface -c-interface=false --line-tables=0 | FileCheck %s --check-prefix=OFF
// RUN: rappel compile %s --c-interface=false --c-interface -g=true | FileCheck %s --check-prefix=ON

// OFF: define void @f()
// OFF-NOT: {{_mlir_ciface_|DISubprogram}}
// ON: @_mlir_ciface_f
// ON: DISubprogram
func.func @f() {
  return
}
