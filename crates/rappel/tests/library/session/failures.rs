//! Calls that end in an error.

use std::error::Error;
use std::num::ParseIntError;

use rappel::Session;
use rappel::session::{Tensor, View};

use super::*;

#[test]
fn a_failed_assertion_ends_the_call_and_frees_its_buffers() {
    for [inner, outer] in [both(), [1, 0].map(|at| both()[at].clone())] {
        let session = session_for_holder();
        let _check = session.add_source("check.mlir", POSITIVE.replace("@positive", "@check"), &inner).unwrap();
        let f = typed::<i64, i64>(&add(&session, HOLDER, &outer), "f");
        let shown = "check.mlir:4:3: error: it must be positive\n  cf.assert %holds, \"it must be positive\"\n  ^";
        assert_frees(|| assert_eq!((f.call(0).unwrap_err().to_string(), f.call(1).unwrap()), (shown.into(), 1)));
    }
}

#[test]
fn a_buffer_that_was_stored_outlives_a_failure() {
    let text = r#"memref.global "private" @kept : memref<memref<i64>> = uninitialized
        func.func @keep(%x: i64, %holds: i1) {
          %kept = memref.get_global @kept : memref<memref<i64>>
          %new = memref.alloc() : memref<i64>
          memref.store %x, %new[] : memref<i64>
          memref.store %new, %kept[] : memref<memref<i64>>
          cf.assert %holds, "too late"
          return
        }
        func.func @take() -> memref<i64> {
          %kept = memref.get_global @kept : memref<memref<i64>>
          %old = memref.load %kept[] : memref<memref<i64>>
          return %old : memref<i64>
        }"#;
    let program = add(&Session::new(), text, &both()[0]);
    assert_fails(typed::<(i64, bool), ()>(&program, "keep").call((7, false)), "too late");
    assert_eq!(*typed::<(), Tensor<i64>>(&program, "take").call(()).unwrap(), [7]);
}

#[test]
fn run_time_checks_and_allocations_fail_at_their_ops() {
    let text = "func.func @get(%t: tensor<?xf32>, %i: index) -> f32 {
  %x = tensor.extract %t[%i] : tensor<?xf32>
  return %x : f32
}
func.func @make(%n: index) -> tensor<?xf32> {
  %t = tensor.empty(%n) : tensor<?xf32>
  return %t : tensor<?xf32>
}";
    for mut options in both() {
        options.runtime_checks = true;
        let program = add(&Session::new(), text, &options);
        let error = typed::<(View<f32>, usize), f32>(&program, "get").call(([1.0][..].into(), 1)).unwrap_err();
        assert_eq!(
            (error.message(), error.position()),
            ("tensor.extract: the index is outside dimension 0", Some((2, 8)))
        );
        let error = typed::<usize, Tensor<f32>>(&program, "make").call(1 << 62).unwrap_err();
        assert_eq!(error.message(), "there is no memory for a tensor of this size");
    }
}

#[test]
fn a_host_function_fails_with_its_own_error_or_by_a_panic() {
    for options in both() {
        let session = session_for_holder();
        session.define(
            "check",
            |x: i64| if x < 0 { std::panic::resume_unwind(Box::new("no")) } else { "x".parse::<i64>() },
        );
        let f = typed::<i64, i64>(&add(&session, HOLDER, &options), "f");
        assert_frees(|| {
            let error = f.call(0).unwrap_err();
            assert!(error.source().unwrap().is::<ParseIntError>());
            assert!(error.to_string().starts_with("in.mlir:1:1: error: invalid digit"), "{error}");
            assert_fails(f.call(-1), "`@check` panicked: no");
        });
    }
}

#[test]
fn a_failure_within_a_host_function_ends_only_the_inner_call() {
    let session = session_for_holder();
    let positive = typed::<i64, i64>(&add(&session, POSITIVE, &both()[0]), "positive");
    session.define("check", move |x: i64| positive.call(x).unwrap_or(-1));
    let f = typed::<i64, i64>(&add(&session, HOLDER, &both()[1]), "f");
    assert_eq!([f.call(0), f.call(3)].map(Result::unwrap), [-1, 3]);
}

#[test]
fn a_failed_constructor_is_the_error_of_each_look_up() {
    let text = r#"llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
        llvm.func @start() {
          %no = arith.constant false
          cf.assert %no, "cannot start"
          llvm.return
        }"#;
    for options in both() {
        let program = add(&Session::new(), text, &options);
        (0..2).for_each(|_| _ = assert_fails(look_up::<(), ()>(&program, "start"), "cannot start"));
    }
}
