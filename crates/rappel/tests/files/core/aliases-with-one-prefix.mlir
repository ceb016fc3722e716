// RUN: rappel opt %s | FileCheck %s

// A spelling that was seen before is not mistaken for the start of a longer one. It takes many to make them collide.
!a = i1
!a-2 = i2
!a-3 = i3
!a-4 = i4
!a-5 = i5
!a-6 = i6
!a-7 = i7
!a-8 = i8
!a-9 = i9
!a-10 = i10
!a-11 = i11
!a-12 = i12
!a-13 = i13
!a-14 = i14
!a-15 = i15
!a-16 = i16
!a-17 = i17
!a-18 = i18
!a-19 = i19
!a-20 = i20
!a-21 = i21
!a-22 = i22
!a-23 = i23
!a-24 = i24
!a-25 = i25
!a-26 = i26
!a-27 = i27
!a-28 = i28
!a-29 = i29
!a-30 = i30
!a-31 = i31
!a-32 = i32
!a-33 = i33
!a-34 = i34
!a-35 = i35
!a-36 = i36
!a-37 = i37
!a-38 = i38
!a-39 = i39
!a-40 = i40

// CHECK: @f(
// CHECK-SAME: i2, i1, i3, i1, i4, i1, i5, i1, i6, i1, i7, i1, i8, i1, i9, i1, i10, i1, i11, i1, i12, i1, i13, i1, i14, i1, i15, i1, i16, i1, i17, i1, i18, i1, i19, i1, i20, i1, i21, i1, i22, i1, i23, i1, i24, i1, i25, i1, i26, i1, i27, i1, i28, i1, i29, i1, i30, i1, i31, i1, i32, i1, i33, i1, i34, i1, i35, i1, i36, i1, i37, i1, i38, i1, i39, i1, i40, i1, f32)
func.func private @f(
  !a-2, !a, !a-3, !a, !a-4, !a, !a-5, !a, !a-6, !a, !a-7, !a, !a-8, !a, !a-9, !a, !a-10, !a, !a-11,
  !a, !a-12, !a, !a-13, !a, !a-14, !a, !a-15, !a, !a-16, !a, !a-17, !a, !a-18, !a, !a-19, !a, !a-20,
  !a, !a-21, !a, !a-22, !a, !a-23, !a, !a-24, !a, !a-25, !a, !a-26, !a, !a-27, !a, !a-28, !a, !a-29,
  !a, !a-30, !a, !a-31, !a, !a-32, !a, !a-33, !a, !a-34, !a, !a-35, !a, !a-36, !a, !a-37, !a, !a-38,
  !a, !a-39, !a, !a-40, !a,
  f32)
