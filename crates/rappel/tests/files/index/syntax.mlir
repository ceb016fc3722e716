// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @forms(%i: index) {
  // CHECK: %idx-2 = index.constant -2
  %idx-2 = index.constant -2
  // CHECK: %false = index.bool.constant false
  %false = index.bool.constant false
  // CHECK: %{{.*}} = index.cmp sle(%{{.*}}, %{{.*}})
  %0 = index.cmp sle(%i, %i)
  // CHECK: %{{.*}} = index.castu %{{.*}} : index to ui8
  %1 = index.castu %i : index to ui8
  return
}
