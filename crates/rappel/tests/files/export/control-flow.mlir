// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK-LABEL: define double @swap(i1 %0, double %1, double %2) {
// CHECK:      %[[X:.*]] = phi double [ %1, %3 ], [ %[[Y:.*]], %4 ]
// CHECK-NEXT: %[[Y]] = phi double [ %2, %3 ], [ %[[X]], %4 ]
llvm.func @swap(%more: i1, %a: f64, %b: f64) -> f64 {
  llvm.br ^loop(%a, %b : f64, f64)
^loop(%x: f64, %y: f64):
  llvm.cond_br %more, ^loop(%y, %x : f64, f64), ^exit
^exit:
  llvm.return %x : f64
}

// CHECK-LABEL: @one_successor_three_times
// CHECK-NEXT: switch i32 %0, label %5 [
// CHECK-NEXT:   i32 1, label %7
// CHECK-NEXT:   i32 -2, label %8
// CHECK:      phi i8 [ %3, %8 ], [ %2, %7 ], [ %1, %4 ]
// CHECK:      {{^}}7:
// CHECK-NEXT: br label %5
llvm.func @one_successor_three_times(%k: i32, %a: i8, %b: i8, %c: i8) -> i8 {
  llvm.switch %k : i32, ^done(%a : i8) [1: ^done(%b : i8), -2: ^done(%c : i8)]
^done(%r: i8):
  llvm.return %r : i8
}

// CHECK-LABEL: @use_written_before_definition
// CHECK: ret i32 %[[SUM:.*]]
// CHECK: %[[SUM]] = add i32 %0, %0
llvm.func @use_written_before_definition(%a: i32) -> i32 {
  llvm.br ^first
^last:
  llvm.return %sum : i32
^first:
  %sum = llvm.add %a, %a : i32
  llvm.br ^last
}

// CHECK-LABEL: @dead_code_uses_a_later_value
// CHECK: add i32 poison, %0
llvm.func @dead_code_uses_a_later_value(%a: i32) {
  llvm.return
^early:
  %x = llvm.add %y, %a : i32
  llvm.unreachable
^late:
  %y = llvm.add %a, %a : i32
  llvm.unreachable
}

// CHECK-LABEL: @computed_jump
// CHECK:      indirectbr ptr blockaddress(@computed_jump, %tag7), [label %tag3]
// CHECK:      tag3:
// CHECK-NEXT: br label %tag7
llvm.func @computed_jump() {
  %p = llvm.blockaddress <function = @computed_jump, tag = <id = 7>> : !llvm.ptr
  llvm.indirectbr %p : !llvm.ptr, [^target]
^target:
  llvm.blocktag <id = 3>
  llvm.blocktag <id = 7>
  llvm.return
}

llvm.func @personality(...) -> i32
llvm.func @risky(i32) -> i32

// CHECK-LABEL: @catches(i32 %0) personality ptr @personality {
// CHECK: invoke i32 @risky(i32 %0) to label %{{.*}} unwind label %
// CHECK: landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @risky]
// CHECK: resume { ptr, i32 }
llvm.func @catches(%x: i32) -> i32 attributes {personality = @personality} {
  %null = llvm.mlir.zero : !llvm.ptr
  %type = llvm.mlir.addressof @risky : !llvm.ptr
  %empty = llvm.mlir.undef : !llvm.array<1 x ptr>
  %filter = llvm.insertvalue %type, %empty[0] : !llvm.array<1 x ptr>
  %r = llvm.invoke @risky(%x) to ^ok unwind ^pad : (i32) -> i32
^ok:
  llvm.return %r : i32
^pad:
  %e = llvm.landingpad cleanup (catch %null : !llvm.ptr) (filter %filter : !llvm.array<1 x ptr>) : !llvm.struct<(ptr, i32)>
  llvm.resume %e : !llvm.struct<(ptr, i32)>
}
