// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --lower-affine -o %t && FileCheck %s --check-prefix=ALONE < %t && rappel run %t | FileCheck %s
// ALONE-NOT: {{affine\.|llvm\.}}

func.func @show(%a: index, %b: index, %c: index) {
  %all = vector.from_elements %a, %b, %c : vector<3xindex>
  %signed = arith.index_cast %all : vector<3xindex> to vector<3xi64>
  vector.print %signed : vector<3xi64>
  return
}

func.func @compute(%x: index, %n: index) {
  %0 = affine.apply affine_map<(x) -> (x floordiv 3)>(%x)
  %1 = affine.apply affine_map<(x) -> (x ceildiv 3)>(%x)
  %2 = affine.apply affine_map<(x) -> (x mod 3)>(%x)
  // CHECK: ( -3, -2, 2 )
  func.call @show(%0, %1, %2) : (index, index, index) -> ()
  %3 = affine.apply affine_map<(x) -> (x floordiv 4)>(%x)
  %4 = affine.apply affine_map<(x) -> (x ceildiv 4)>(%x)
  %5 = affine.apply affine_map<(x) -> (x mod 4)>(%x)
  // CHECK-NEXT: ( -2, -1, 1 )
  func.call @show(%3, %4, %5) : (index, index, index) -> ()
  %6 = affine.apply affine_map<(x)[n] -> (x floordiv -n)>(%x)[%n]
  %7 = affine.apply affine_map<(x)[n] -> (x ceildiv -n)>(%x)[%n]
  %8 = affine.apply affine_map<(x)[n] -> (x mod n)>(%x)[%n]
  // CHECK-NEXT: ( 1, 2, 3 )
  func.call @show(%6, %7, %8) : (index, index, index) -> ()
  %9:3 = affine.delinearize_index %x into (3, %n) : index, index, index
  // CHECK-NEXT: ( -1, 1, 3 )
  func.call @show(%9#0, %9#1, %9#2) : (index, index, index) -> ()
  %10 = affine.linearize_index [%9#0, %9#1, %9#2] by (9, 3, %n) : index
  %11 = affine.min affine_map<(x)[n] -> (n - x, 20, x * 2)>(%x)[%n]
  %12 = affine.max affine_map<(x)[n] -> (n - x, 2, x * 2)>(%x)[%n]
  // CHECK-NEXT: ( -7, -14, 12 )
  func.call @show(%10, %11, %12) : (index, index, index) -> ()
  return
}

func.func @main() {
  %x = arith.constant -7 : index
  %n = arith.constant 5 : index
  func.call @compute(%x, %n) : (index, index) -> ()
  return
}
