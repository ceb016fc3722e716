// MISLEADS: some slashes here start no comment.
// RUN: rappel opt %s --allow-unregistered-dialect --split-input-file | FileCheck %s

// CHECK-LABEL: @braces_in_strings_and_comments
// CHECK: "my.op"() {text = "}\22{"}
func.func @braces_in_strings_and_comments() {
  // }
  "my.op"() {text = "}\"{"} : () -> ()
  return
}

// -----

// CHECK-LABEL: @slashes_that_start_no_comment
// CHECK: #my.path<a//b>
// CHECK: @next
func.func @slashes_that_start_no_comment() {
  "my.op"() {path = #my.path<a//b>} : () -> ()
  return
}
func.func private @next()

// -----

// CHECK-LABEL: module @outer
// CHECK: func.func @inner
// CHECK: func.func @after
module @outer { func.func @inner() { return } }
func.func @after() { return }
