// RUN: rappel opt %s --symbol-dce | FileCheck %s --implicit-check-not=@dead

// CHECK: @table
memref.global "private" @table : memref<i32> = dense<1>
memref.global "private" @dead_table : memref<i32> = dense<2>

// CHECK: @helper
func.func private @helper() {
  %0 = memref.get_global @table : memref<i32>
  return
}

func.func private @dead_recursion() {
  %0 = memref.get_global @dead_table : memref<i32>
  call @dead_recursion() : () -> ()
  return
}

// CHECK: module @inner
// CHECK-NEXT: @named_from_outside
module @inner {
  func.func private @named_from_outside()
  func.func private @dead_within()
}

// CHECK: @main
func.func @main() attributes {my.note = [{to = @inner::@named_from_outside}]} {
  call @helper() : () -> ()
  return
}
