// RUN: rappel opt %s --remove-dead-values --split-input-file | FileCheck %s

// CHECK-LABEL: @feeds_only_itself
// CHECK-NEXT: scf.for {{.*}} -> (i32) {
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.yield
// CHECK: cf.br ^bb1{{$}}
// CHECK-NOT: arith.mulf
func.func @feeds_only_itself(%n: index, %end: index, %x: i32, %y: f32, %again: i1) -> i32 {
  %r:2 = scf.for %i = %n to %end step %n iter_args(%a = %y, %b = %x) -> (f32, i32) {
    %c = arith.mulf %a, %a : f32
    %d = arith.addi %b, %b : i32
    scf.yield %c, %d : f32, i32
  }
  cf.br ^loop(%r#0 : f32)
^loop(%e: f32):
  %f = arith.mulf %e, %e : f32
  cf.cond_br %again, ^loop(%f : f32), ^end
^end:
  return %r#1 : i32
}

// -----

// CHECK: func.func private @closed(%{{.*}}: i32 {a.kept}) -> i32 {
// CHECK-NEXT: call @closed(%{{.*}}) : (i32) -> i32
// CHECK-NEXT: arith.addi
// CHECK-NEXT: return
func.func private @closed(%y: f32 {a.dropped}, %x: i32 {a.kept}) -> (f32 {a.dropped}, i32) {
  %z = arith.mulf %y, %y : f32
  %r:2 = call @closed(%z, %x) : (f32, i32) -> (f32, i32)
  %s = arith.addi %r#1, %x : i32
  return %r#0, %s : f32, i32
}
// CHECK: @public(%{{.*}}: i32) -> i32
func.func @public(%x: i32) -> i32 { return %x : i32 }
// CHECK: @escapes(%{{.*}}: i32)
func.func private @escapes(%x: i32) { return }
// CHECK-LABEL: @across_calls
// CHECK-NOT: arith.sitofp
// CHECK: call @public
func.func @across_calls(%x: i32) -> (i32, (i32) -> ()) {
  %y = arith.sitofp %x : i32 to f32
  %r:2 = call @closed(%y, %x) : (f32, i32) -> (f32, i32)
  %p = call @public(%x) : (i32) -> i32
  call @escapes(%x) : (i32) -> ()
  %f = constant @escapes : (i32) -> ()
  return %r#1, %f : i32, (i32) -> ()
}

// -----

// CHECK: llvm.func internal @plain() attributes
// CHECK-NEXT: llvm.return{{$}}
llvm.func internal @plain(%x: i8 {llvm.signext}) -> (i8 {llvm.signext}) attributes {sym_visibility = "private"} {
  llvm.return %x : i8
}
// CHECK: @tail_called(%{{.*}}: i8)
llvm.func internal @tail_called(%x: i8) attributes {sym_visibility = "private"} { llvm.return }
// CHECK: llvm.call @plain() : () -> ()
llvm.func @caller(%x: i8) {
  %r = llvm.call @plain(%x) : (i8 {llvm.signext}) -> (i8 {llvm.signext})
  llvm.call musttail @tail_called(%x) : (i8) -> ()
  llvm.return
}
