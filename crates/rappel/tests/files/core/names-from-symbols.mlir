// RUN: rappel opt %s | rappel opt | FileCheck %s

// A value that is named after a symbol reads back, whatever the symbol's name is.
ml_program.global private @"layer/kernel 2"(1 : i32) : i32
ml_program.global private @"0"(1 : i32) : i32
ml_program.global private @""(1 : i32) : i32
ml_program.global private @"arg0"(1 : i32) : i32
ml_program.global private @"arg1"(1 : i32) : i32

func.func @f(%x: i32) {
  %a = ml_program.global_load_const @"layer/kernel 2" : i32 // CHECK: %layer2Fkernel_2 =
  %b = ml_program.global_load_const @"0" : i32 // CHECK: %_0 =
  %c = ml_program.global_load_const @"" : i32 // CHECK: %0 =
  %d = ml_program.global_load_const @arg0 : i32 // CHECK: %arg0_0 =
  %e = ml_program.global_load_const @arg1 : i32 // CHECK: %arg1 =
  affine.for %i = 0 to 2 {} // CHECK: affine.for %arg1_1 =
  return
}
