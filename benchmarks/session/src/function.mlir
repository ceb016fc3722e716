func.func @sum_NUMBER(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %start = arith.constant NUMBER : i64
  %sum = scf.for %i = %zero to %n step %one iter_args(%so_far = %start) -> i64 : i64 {
    %square = arith.muli %i, %i : i64
    %next = arith.addi %so_far, %square : i64
    scf.yield %next : i64
  }
  return %sum : i64
}
