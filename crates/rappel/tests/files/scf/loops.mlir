// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-scf-to-cf -o %t && FileCheck %s --check-prefix=ALONE < %t && rappel run %t | FileCheck %s
// ALONE-NOT: {{scf\.|llvm\.}}

func.func @rounds(%lower: i8, %upper: i8, %step: i8) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %signed = scf.for %i = %lower to %upper step %step iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  %unsigned = scf.for unsigned %i = %lower to %upper step %step iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  %both = vector.from_elements %signed, %unsigned : vector<2xi32>
  vector.print %both : vector<2xi32>
  return
}

func.func @main() {
  %b0 = arith.constant 0 : i8
  %b100 = arith.constant 100 : i8
  %b127 = arith.constant 127 : i8
  %b250 = arith.constant 250 : i8
  // The last step would pass the greatest value of the type.
  // CHECK: ( 2, 2 )
  // CHECK-NEXT: ( 0, 3 )
  // CHECK-NEXT: ( 2, 0 )
  func.call @rounds(%b0, %b127, %b100) : (i8, i8, i8) -> ()
  func.call @rounds(%b0, %b250, %b100) : (i8, i8, i8) -> ()
  func.call @rounds(%b250, %b100, %b100) : (i8, i8, i8) -> ()

  // CHECK-NEXT: 0
  // CHECK-NEXT: 100
  scf.for %i = %b0 to %b127 step %b100 : i8 {
    vector.print %i : i8
  }

  // Carried values change places at once.
  // CHECK-NEXT: 1
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %swapped:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
    scf.yield %b, %a : index, index
  }
  vector.print %swapped#0 : index

  // CHECK-NEXT: 8
  %doubled = scf.while (%n = %c1) : (index) -> index {
    %twice = arith.addi %n, %n : index
    %goes_on = arith.cmpi slt, %n, %c3 : index
    scf.condition(%goes_on) %twice : index
  } do {
  ^bb0(%n: index):
    scf.yield %n : index
  }
  vector.print %doubled : index

  // CHECK-NEXT: 12
  %sum = scf.parallel (%i, %j) = (%c0, %c1) to (%c3, %c3) step (%c1, %c1) init (%c3) -> index {
    %product = arith.muli %i, %j : index
    scf.reduce(%product : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.addi %a, %b : index
      scf.reduce.return %c : index
    }
  }
  vector.print %sum : index

  // CHECK-NEXT: 3
  // CHECK-NEXT: 5
  // CHECK-NEXT: 1
  scf.forall (%i) = (%c3) to (7) step (2) {
    vector.print %i : index
  }
  scf.forall () in () {
    vector.print %c1 : index
  }
  return
}
