// REQUIRES: libLLVM
// RUN: rappel compile %s -O0 --target x86_64-linux-gnu --cpu znver4 --emit asm | FileCheck %s

func.func private @take(vector<1xi8>, vector<1xi1>) -> (vector<1xi8>, vector<1xi1>)

// CHECK: pass_on:
func.func @pass_on(%byte: vector<1xi8>) -> vector<1xi1> {
  %on = arith.constant dense<true> : vector<1xi1>
  cf.br ^next(%on : vector<1xi1>)
^next(%mask: vector<1xi1>):
  %both:2 = call @take(%byte, %mask) : (vector<1xi8>, vector<1xi1>) -> (vector<1xi8>, vector<1xi1>)
  return %both#1 : vector<1xi1>
}

// Wide vectors are still passed as the processor has it.
// CHECK: double:
// CHECK: vaddps{{.*}}%zmm0
func.func @double(%x: vector<16xf32>) -> vector<16xf32> {
  %y = arith.addf %x, %x : vector<16xf32>
  return %y : vector<16xf32>
}
