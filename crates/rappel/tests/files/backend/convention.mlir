// Calls both ways with C.
// RUN: rappel compile %s --backend rappel -o %t.o && cc -O1 -Wno-psabi %S/convention.c %t.o -o %t && %t

!large = !llvm.array<21 x i64>
!mixed = !llvm.struct<(f64, i64)>

llvm.func @take_wide(i128, f32, f80)
llvm.func @take_narrow(i8 {llvm.signext}, i16 {llvm.zeroext}, i1 {llvm.zeroext})
llvm.func @take_copies(i64, !llvm.ptr, !llvm.ptr, f80)
llvm.func @take_variadic(i32, ...)

// The `i128` does not fit in the last register, which the next integer takes.
llvm.func @many(%a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %wide: i128, %sixth: i64, %seventh: i64, %f: f64, %g: f64,
    %h: f64, %i: f64, %j: f64, %k: f64, %l: f64, %eighth: f64, %ninth: f32, %extended: f80) -> !mixed {
  llvm.call @take_wide(%wide, %ninth, %extended) : (i128, f32, f80) -> ()
  %difference = llvm.sub %sixth, %seventh : i64
  %0 = llvm.mlir.poison : !mixed
  %1 = llvm.insertvalue %eighth, %0[0] : !mixed
  %2 = llvm.insertvalue %difference, %1[1] : !mixed
  llvm.return %2 : !mixed
}

llvm.func @doubled(%result: !llvm.ptr {llvm.sret = !large}, %copy: !llvm.ptr {llvm.byval = !large}) {
  %last = llvm.getelementptr %copy[0, 20] : (!llvm.ptr) -> !llvm.ptr, !large
  %old = llvm.load %last : !llvm.ptr -> i64
  %new = llvm.add %old, %old : i64
  llvm.store %new, %last : i64, !llvm.ptr
  %all = llvm.load %copy : !llvm.ptr -> !large
  llvm.store %all, %result : !large, !llvm.ptr
  llvm.return
}

llvm.func @same(%x: f80) -> f80 {
  llvm.return %x : f80
}

llvm.func @lowest_bit(%x: i32) -> i1 {
  %bit = llvm.trunc %x : i32 to i1
  llvm.return %bit : i1
}

llvm.func @alternating_sum(%pairs: i32, ...) -> f64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %first = llvm.alloca %one x !llvm.array<3 x ptr> : (i32) -> !llvm.ptr
  %list = llvm.alloca %one x !llvm.array<3 x ptr> : (i32) -> !llvm.ptr
  llvm.intr.vastart %first : !llvm.ptr
  llvm.intr.vacopy %first to %list : !llvm.ptr, !llvm.ptr
  llvm.br ^next(%pairs, %zero : i32, f64)
^next(%left: i32, %sum: f64):
  %whole = llvm.va_arg %list : (!llvm.ptr) -> i32
  %fraction = llvm.va_arg %list : (!llvm.ptr) -> f64
  %0 = llvm.sitofp %whole : i32 to f64
  %1 = llvm.fadd %0, %fraction : f64
  %2 = llvm.fadd %sum, %1 : f64
  %fewer = llvm.sub %left, %one : i32
  %more = llvm.icmp "sgt" %left, %one : i32
  llvm.cond_br %more, ^next(%fewer, %2 : i32, f64), ^done
^done:
  llvm.intr.vaend %list : !llvm.ptr
  llvm.return %2 : f64
}

// Ten million calls in one frame, each of which swaps the two arguments on the stack.
llvm.func @shuffled(%left: i64, %a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %x: i64, %y: i64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %done = llvm.icmp "slt" %left, %one : i64
  llvm.cond_br %done, ^done, ^again
^again:
  %fewer = llvm.sub %left, %one : i64
  %result = llvm.call musttail @shuffled(%fewer, %b, %c, %d, %e, %a, %y, %x) : (i64, i64, i64, i64, i64, i64, i64, i64) -> i64
  llvm.return %result : i64
^done:
  llvm.return %x : i64
}

llvm.func @call_c(%large: !llvm.ptr, %aligned: !llvm.ptr, %bits: i32) {
  %byte = llvm.trunc %bits : i32 to i8
  %half = llvm.trunc %bits : i32 to i16
  %flag = llvm.trunc %bits : i32 to i1
  llvm.call @take_narrow(%byte, %half, %flag) : (i8 {llvm.signext}, i16 {llvm.zeroext}, i1 {llvm.zeroext}) -> ()
  %one = llvm.mlir.constant(1 : i64) : i64
  %extended = llvm.mlir.constant(1.5 : f80) : f80
  llvm.call @take_copies(%one, %large, %aligned, %extended)
    : (i64, !llvm.ptr {llvm.byval = !large}, !llvm.ptr {llvm.byval = !llvm.array<8 x i64>, llvm.align = 64 : i64}, f80) -> ()
  %nine = llvm.mlir.constant(9 : i32) : i32
  %x = llvm.mlir.constant(2.5 : f64) : f64
  llvm.call @take_variadic(%nine, %x, %one, %x, %one, %x, %one, %x, %one, %x, %one, %x, %one, %x, %one, %x, %one, %x, %one)
    vararg(!llvm.func<void (i32, ...)>)
    : (i32, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64) -> ()
  llvm.return
}
