// RUN: not rappel run %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: rappel run %s --drop-transform-script | FileCheck %s

module attributes {transform.with_named_sequence} {
  // REFUSED: transform-script.mlir:6:3: error: `transform.named_sequence` is not supported: {{.*}} --drop-transform-script
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly})
      attributes {note = "}"} {
    // A } in a comment.
    %ops = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.yield
  }

  func.func @main() {
    // CHECK: transform.kept
    vector.print str "transform.kept\n"
    return
  }
}
