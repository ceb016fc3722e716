// RUN: not rappel opt %s --verify-diagnostics 2>&1 | FileCheck %s
// RUN: not rappel opt %s --verify-diagnostics=only-expected 2>&1 | FileCheck %s --check-prefix=LAX

// CHECK: :[[@LINE+1]]:1: error: unexpected error: func.func
func.func @public()
// LAX-NOT: unexpected
// LAX: did not occur
// CHECK: :[[@LINE+1]]:4: error: the expected error "must be" did not occur
// expected-error @+1 {{must be}}
func.func private @fine()
