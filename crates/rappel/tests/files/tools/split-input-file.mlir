// RUN: rappel opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not rappel opt %s --split-input-file 2>&1 | FileCheck %s --check-prefix=ERRORS

// CHECK: @first
// CHECK: {{^// -+$}}
func.func private @first()

// -----

// ERRORS: split-input-file.mlir:[[@LINE+2]]:1: error:
// expected-error @+1 {{must be `private`}}
func.func @public()

// -----

// expected-error-re @below {{must be {{.p[a-z]+.}}}}
func.func @public()
// ERRORS: split-input-file.mlir:[[@LINE-1]]:1: error:

// -----

// CHECK: @first
func.func private @first()
