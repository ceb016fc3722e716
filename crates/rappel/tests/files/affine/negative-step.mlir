// RUN: rappel opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{the step must be positive}}
affine.for %i = 0 to 8 step -2 {}

// -----

#zero = affine_map<() -> (0)>
// expected-error @+1 {{the step must be positive}}
"affine.for"() <{lowerBoundMap = #zero, upperBoundMap = #zero, step = -2 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
^bb0(%i: index):
  affine.yield
}) : () -> ()
