// RUN: rappel run %s | FileCheck %s
// With AVX-512, LLVM 22 has no code for this at -O0.

func.func @show(%bytes: vector<1xi8>, %mask: vector<1xi1>) -> (vector<1xi8>, vector<1xi1>) {
  return %bytes, %mask : vector<1xi8>, vector<1xi1>
}

func.func @main() {
  %bytes = arith.constant dense<0> : vector<1xi8>
  %on = arith.constant dense<true> : vector<1xi1>
  cf.br ^next(%on : vector<1xi1>)
^next(%mask: vector<1xi1>):
  %0:2 = call @show(%bytes, %mask) : (vector<1xi8>, vector<1xi1>) -> (vector<1xi8>, vector<1xi1>)
  vector.print %0#1 : vector<1xi1> // CHECK: ( 1 )
  return
}
