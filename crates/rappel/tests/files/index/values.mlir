// RUN: rappel run %s --index-bitwidth 32 | FileCheck %s --match-full-lines
// Each op of `index`, where that has 32 bits.

func.func @each_op() {
  %1 = index.constant -7
  %2 = index.constant 2
  %3 = index.add %1, %2
  %4 = index.casts %3 : index to i64
  vector.print %4 : i64 // CHECK: -5
  %5 = index.sub %1, %2
  %6 = index.casts %5 : index to i64
  vector.print %6 : i64 // CHECK-NEXT: -9
  %7 = index.mul %1, %2
  %8 = index.casts %7 : index to i64
  vector.print %8 : i64 // CHECK-NEXT: -14
  %9 = index.divs %1, %2
  %10 = index.casts %9 : index to i64
  vector.print %10 : i64 // CHECK-NEXT: -3
  %11 = index.divu %1, %2
  %12 = index.casts %11 : index to i64
  vector.print %12 : i64 // CHECK-NEXT: 2147483644
  %13 = index.ceildivs %1, %2
  %14 = index.casts %13 : index to i64
  vector.print %14 : i64 // CHECK-NEXT: -3
  %15 = index.ceildivu %1, %2
  %16 = index.casts %15 : index to i64
  vector.print %16 : i64 // CHECK-NEXT: 2147483645
  %17 = index.floordivs %1, %2
  %18 = index.casts %17 : index to i64
  vector.print %18 : i64 // CHECK-NEXT: -4
  %19 = index.rems %1, %2
  %20 = index.casts %19 : index to i64
  vector.print %20 : i64 // CHECK-NEXT: -1
  %21 = index.remu %1, %2
  %22 = index.casts %21 : index to i64
  vector.print %22 : i64 // CHECK-NEXT: 1
  %23 = index.maxs %1, %2
  %24 = index.casts %23 : index to i64
  vector.print %24 : i64 // CHECK-NEXT: 2
  %25 = index.maxu %1, %2
  %26 = index.casts %25 : index to i64
  vector.print %26 : i64 // CHECK-NEXT: -7
  %27 = index.mins %1, %2
  %28 = index.casts %27 : index to i64
  vector.print %28 : i64 // CHECK-NEXT: -7
  %29 = index.minu %1, %2
  %30 = index.casts %29 : index to i64
  vector.print %30 : i64 // CHECK-NEXT: 2
  %31 = index.shl %1, %2
  %32 = index.casts %31 : index to i64
  vector.print %32 : i64 // CHECK-NEXT: -28
  %33 = index.shrs %1, %2
  %34 = index.casts %33 : index to i64
  vector.print %34 : i64 // CHECK-NEXT: -2
  %35 = index.shru %1, %2
  %36 = index.casts %35 : index to i64
  vector.print %36 : i64 // CHECK-NEXT: 1073741822
  %37 = index.xor %1, %2
  %38 = index.casts %37 : index to i64
  vector.print %38 : i64 // CHECK-NEXT: -5
  %39 = index.and %1, %2
  %40 = index.casts %39 : index to i64
  vector.print %40 : i64 // CHECK-NEXT: 0
  %41 = index.or %1, %2
  %42 = index.casts %41 : index to i64
  vector.print %42 : i64 // CHECK-NEXT: -5
  %43 = index.sizeof
  %44 = index.casts %43 : index to i64
  vector.print %44 : i64 // CHECK-NEXT: 32
  %45 = index.constant -2147483648
  %46 = index.ceildivs %45, %2
  %47 = index.casts %46 : index to i64
  vector.print %47 : i64 // CHECK-NEXT: -1073741824
  %48 = index.castu %1 : index to i64
  vector.print %48 : i64 // CHECK-NEXT: 4294967289
  %49 = index.cmp ugt(%1, %2)
  vector.print %49 : i1 // CHECK-NEXT: 1
  %50 = index.bool.constant false
  vector.print %50 : i1 // CHECK-NEXT: 0
  return
}

func.func @main() {
  call @each_op() : () -> ()
  return
}
