// RUN: rappel opt %s | rappel opt | FileCheck %s

// CHECK: (d0) -> (-9223372036854775808, d0 - -9223372036854775808)
func.func private @f() attributes {map = affine_map<(i) -> (-9223372036854775807 - 1, i - 9223372036854775807 - 1)>}
