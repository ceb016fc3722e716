// RUN: rappel run %S/../../../../../examples/model.mlir | FileCheck %s
// RUN: rappel compile %S/../../../../../examples/model.mlir --emit c-header | FileCheck %s --check-prefix=HEADER
// CHECK: ( 0.731059, 0.268941 )
// HEADER: void _mlir_ciface_classify({{.*}} *result, {{.*}} *arg0);
