// RUN: rappel compile %s --backend rappel -g -o %t.o
// RUN: readelf -W --debug-dump=decodedline %t.o | FileCheck %s
// RUN: readelf -W --debug-dump=info %t.o | FileCheck %s --check-prefix NAME
// RUN: rappel compile %s --backend rappel -o %t.o && readelf -SW %t.o | FileCheck %s --check-prefix PLAIN

func.func private @effect()

func.func @twice() {
  // CHECK: lines.mlir {{ *}}8 {{ *}}0
  // CHECK: lines.mlir {{ *}}12 {{ *}}0x
  // CHECK: lines.mlir {{ *}}13 {{ *}}0x
  call @effect() : () -> ()
  call @effect() : () -> ()
  return
}

// NAME: DW_TAG_subprogram
// NAME: DW_AT_name {{.*}} twice
// PLAIN: .eh_frame
// PLAIN-NOT: .debug
