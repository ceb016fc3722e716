//! The host's functions and data.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rappel::session::{Buffer, Tensor, View, ViewMut};
use rappel::{Argument, Number, Session};

use super::*;

const RELAY: &str = "func.func private @host(i64) -> i64
func.func @f(%x: i64) -> i64 {
  %y = call @host(%x) : (i64) -> i64
  return %y : i64
}";

#[test]
fn a_closure_keeps_its_state_for_as_long_as_a_module_needs_it() {
    let (session, total) = (Session::new(), Arc::new(AtomicI64::new(0)));
    let own = total.clone();
    session.define("host", move |x: i64| own.fetch_add(x, Ordering::Relaxed));
    let old = typed::<i64, i64>(&add(&session, RELAY, &both()[0]), "f");
    session.define("host", |x: i64| -x);
    let new = typed::<i64, i64>(&add(&session, RELAY, &both()[1]), "f");
    drop(session);
    assert_eq!([old.call(2), old.call(3), new.call(4)].map(Result::unwrap), [0, 2, -4]);
    drop(old);
    assert_eq!(Arc::into_inner(total).unwrap().into_inner(), 5);
}

#[test]
fn a_declaration_is_checked_against_the_closure() {
    let session = Session::new();
    session.define("host", |x: f64| x);
    let error = assert_fails(session.add_source("in.mlir", RELAY, &both()[0]), "#0 is a `i64`, but Rust has `f64`");
    assert_eq!(error.position(), Some((1, 1)));
    session.define("host", |_: ViewMut<f32>| ());
    let declare = |text: &str| session.add_source("in.mlir", text, &both()[0]);
    assert_fails(declare("func.func private @host(tensor<f32>)"), "that may not be written");
    assert_fails(declare("llvm.func @host(i32, ...)"), "it is variadic");
    assert_fails(declare("memref.global @host : memref<f32>"), "the host defines it as a function");
    session.define_address("malloc", std::ptr::null());
    let allocates = "func.func @f() -> memref<f32> { %m = memref.alloc() : memref<f32>  return %m : memref<f32> }";
    assert_fails(declare(allocates), "the session defines `malloc`");
}

#[test]
fn a_closure_takes_views_and_gives_tensors() {
    let text = "!column = memref<2xi32, strided<[2], offset: 1>>
        func.func private @double(!column) attributes {llvm.emit_c_interface}
        func.func private @reverse(tensor<?xi32>) -> (tensor<?xi32>, tensor<*xi32>)
        func.func @f(%m: memref<4xi32>, %t: tensor<?xi32>) -> (tensor<?xi32>, tensor<*xi32>) {
          %column = memref.subview %m[1] [2] [2] : memref<4xi32> to !column
          call @double(%column) : (!column) -> ()
          %r, %u = call @reverse(%t) : (tensor<?xi32>) -> (tensor<?xi32>, tensor<*xi32>)
          %sum = arith.addi %r, %t : tensor<?xi32>
          return %sum, %u : tensor<?xi32>, tensor<*xi32>
        }";
    for options in both() {
        let (session, mut data) = (Session::new(), [1, 2, 3, 4]);
        session.define("double", |mut column: ViewMut<i32>| column.update(|x| 2 * x));
        session.define("reverse", |t: View<i32>| {
            let reversed: Vec<_> = (0..t.shape()[0]).rev().filter_map(|at| t.get(&[at])).collect();
            Ok::<_, Diagnostic>((Tensor::new(&reversed, t.shape())?, Tensor::new(&[7], &[1, 1])?))
        });
        let f = typed::<(ViewMut<i32>, View<i32>), (Tensor<i32>, Tensor<i32>)>(&add(&session, text, &options), "f");
        let (sum, unranked) = f.call(((&mut data[..]).into(), [1, 20, 300][..].into())).unwrap();
        assert_eq!((&*sum, unranked.shape(), data), (&[301, 40, 301][..], &[1, 1][..], [1, 4, 3, 8]));
    }
}

#[test]
fn a_dynamic_closure_has_the_signature_of_each_declaration() {
    let session = Session::new();
    session.define_dynamic("host", |signature, arguments| match arguments {
        [Argument::Number(Number::I64(0))] => Ok(vec![]),
        [Argument::Number(Number::I64(1))] => Ok(vec![Number::F32(1.0).into()]),
        [Argument::Number(number)] if signature.results.len() == 1 => Ok(vec![(*number).into()]),
        _ => unreachable!(),
    });
    let f = typed::<i64, i64>(&add(&session, RELAY, &both()[0]), "f");
    let g = typed::<f32, f32>(&add(&session, &RELAY.replace("i64", "f32"), &both()[0]), "f");
    assert_eq!((f.call(5).unwrap(), g.call(0.5).unwrap()), (5, 0.5));
    assert_fails(f.call(0), "expected 1 results, but found 0");
    assert_fails(f.call(1), "result #0 must be a `i64`, not a `f32`");
}

#[test]
fn data_and_addresses_are_found_by_name() {
    extern "C" fn sine(_: f64) -> f64 {
        42.0
    }
    static COUNT: AtomicI64 = AtomicI64::new(0);
    let text = "memref.global @table : memref<2xf64>
        llvm.mlir.global external @count() : i64
        func.func @f(%i: index) -> f64 {
          %count = llvm.mlir.addressof @count : !llvm.ptr
          %one = arith.constant 1 : i64
          %old = llvm.atomicrmw add %count, %one monotonic : !llvm.ptr, i64
          %table = memref.get_global @table : memref<2xf64>
          %x = memref.load %table[%i] : memref<2xf64>
          %sine = math.sin %x : f64
          %sum = arith.addf %x, %sine : f64
          return %sum : f64
        }";
    for options in both() {
        let session = Session::new();
        session.define_address("count", COUNT.as_ptr().cast());
        session.define_address("sin", sine as *const _);
        session.define_data("table", Buffer::from_slice(&[1.0, 2.0, 3.0], &[3]).unwrap());
        assert_fails(session.add_source("in.mlir", text, &options), "the host's data is of `f64` in the shape [3]");
        session.define_data("table", Tensor::new(&[1.0, 2.0], &[2]).unwrap());
        let f = typed::<usize, f64>(&add(&session, text, &options), "f");
        drop(session);
        assert_eq!(f.call(1).unwrap(), 44.0);
    }
    assert_eq!(COUNT.load(Ordering::Relaxed), 2);
    // SAFETY: there is no such file.
    assert_fails(unsafe { Session::new().load_library("./no-such-library.so") }, "cannot load a shared library");
}

#[test]
fn a_constant_is_lent_only_to_be_read() {
    let text = "!last = memref<i32, strided<[], offset: 1>>
        memref.global constant @table : memref<2xi32> = dense<[5, 6]>
        func.func private @host(!last) -> i32
        func.func @f() -> i32 {
          %table = memref.get_global @table : memref<2xi32>
          %last = memref.subview %table[1] [1] [1] : memref<2xi32> to !last
          %x = call @host(%last) : (!last) -> i32
          return %x : i32
        }";
    for options in both() {
        let session = Session::new();
        let run = || typed::<(), i32>(&add(&session, text, &options), "f").call(());
        session.define("host", |view: View<i32>| view.iter().sum::<i32>());
        assert_eq!(run().unwrap(), 6);
        session.define("host", |mut view: ViewMut<i32>| {
            view.set(&[], 0);
            0
        });
        assert_fails(run(), "argument #0 is a constant");
    }
}
