//! Sessions whose code runs on OpenMP's threads.

use rappel::Session;
use rappel::session::ViewMut;

use crate::support::*;

pub fn a_failure_on_any_thread_of_a_parallel_loop_stops_the_team() {
    let text = r#"func.func private @f(i64) -> i64
        func.func @sum(%m: memref<64xi64>) -> i64 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c64 = arith.constant 64 : index
          %zero = arith.constant 0 : i64
          %limit = arith.constant 1000 : i64
          %sum = scf.parallel (%i) = (%c0) to (%c64) step (%c1) init (%zero) -> i64 {
            %x = memref.load %m[%i] : memref<64xi64>
            %y = func.call @f(%x) : (i64) -> i64
            scf.reduce(%y : i64) {
            ^bb0(%a: i64, %b: i64):
              %c = arith.addi %a, %b : i64
              %fits = arith.cmpi slt, %c, %limit : i64
              cf.assert %fits, "the sum is too large"
              scf.reduce.return %c : i64
            }
          }
          return %sum : i64
        }"#;
    for mut options in both() {
        options.openmp = true;
        let session = session_for_holder();
        let _check = add(&session, &POSITIVE.replace("@positive", "@check"), &options);
        let _holder = add(&session, HOLDER, &options);
        let sum = typed::<ViewMut<i64>, i64>(&add(&session, text, &options), "sum");
        let (run, mut round) = (|mut data: [i64; 64]| sum.call((&mut data[..]).into()), 0);
        assert_frees(|| {
            round += 21;
            assert_fails(run(std::array::from_fn(|at| i64::from(at != round % 64))), "it must be positive");
        });
        assert_fails(run([0; 64]), "it must be positive");
        assert_fails(run([16; 64]), "the sum is too large");
        assert_eq!(run([2; 64]).unwrap(), 128);
    }
}

pub fn a_threadprivate_variable_is_not_that_of_a_dropped_module() {
    let text = "llvm.mlir.global internal @own(START : i32) : i32
        llvm.mlir.global internal @total(0 : i32) : i32
        func.func @sum() -> i32 {
          %two = arith.constant 2 : i32
          %total = llvm.mlir.addressof @total : !llvm.ptr
          omp.parallel num_threads(%two : i32) {
            %own = llvm.mlir.addressof @own : !llvm.ptr
            %copy = omp.threadprivate %own : !llvm.ptr -> !llvm.ptr
            %value = llvm.load %copy : !llvm.ptr -> i32
            %before = llvm.atomicrmw add %total, %value monotonic : !llvm.ptr, i32
            omp.terminator
          }
          %sum = llvm.load %total : !llvm.ptr -> i32
          return %sum : i32
        }";
    for options in both() {
        for start in [1, 10, 100] {
            let program = add(&Session::new(), &text.replace("START", &start.to_string()), &options);
            assert_eq!(typed::<(), i32>(&program, "sum").call(()).unwrap(), 2 * start);
        }
    }
}
