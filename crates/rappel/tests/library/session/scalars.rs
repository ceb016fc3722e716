//! Numbers and pointers, and the checks of a look-up.

use rappel::session::{BF16, Complex, F16, Function, Kind, Scalar, Tensor, View, ViewMut};
use rappel::{Number, Program, Session};

use super::*;

const TYPES: &str = "i1, i8, ui16, i32, i64, index, f16, bf16, f32, f64, complex<f32>, complex<f64>";

type All = (bool, i8, u16, i32, u64, isize, F16, BF16, f32, f64, Complex<f32>, Complex<f64>);

#[test]
fn every_scalar_passes_through_compiled_code_and_a_host_function() {
    let parameters: Vec<_> = TYPES.split(", ").enumerate().map(|(at, ty)| format!("%a{at}: {ty}")).collect();
    let list = |stem: &str| (0..12).map(|at| format!("{stem}{at}")).collect::<Vec<_>>().join(", ");
    let text = format!(
        "func.func private @host({TYPES}) -> ({TYPES})
         func.func @f({}) -> ({TYPES}) {{
           %r:12 = call @host({}) : ({TYPES}) -> ({TYPES})
           return {} : {TYPES}
         }}",
        parameters.join(", "),
        list("%a"),
        list("%r#"),
    );
    let (small, large) = (Complex { re: 1.0, im: -2.0 }, Complex { re: 1e300, im: 4.0 });
    let values: All = (true, -3, 65535, -5, u64::MAX - 6, -7, F16(0xBC01), BF16(0xC001), 0.5, -0.25, small, large);
    for options in both() {
        let session = Session::new();
        session.define("host", move |a, b, c, d, e, f, g, h, i, j, k, l| -> All {
            assert_eq!((a, b, c, d, e, f, g, h, i, j, k, l), values);
            (a, b, c, d, e, f, g, h, i, j, k, l)
        });
        assert_eq!(typed::<All, All>(&add(&session, &text, &options), "f").call(values).unwrap(), values);
    }
}

#[test]
fn an_llvm_function_takes_pointers_and_extended_integers() {
    let text = "llvm.func @bump(%p: !llvm.ptr, %by: i8 {llvm.zeroext}) -> !llvm.ptr {
          %old = llvm.load %p : !llvm.ptr -> i32
          %wide = llvm.zext %by : i8 to i32
          %new = llvm.add %old, %wide : i32
          llvm.store %new, %p : i32, !llvm.ptr
          llvm.return %p : !llvm.ptr
        }
        llvm.func internal @hidden() { llvm.return }
        func.func @internal() -> i1 attributes {llvm.linkage = #llvm.linkage<internal>} {
          %yes = arith.constant true
          return %yes : i1
        }";
    for options in both() {
        let (program, mut number) = (add(&Session::new(), text, &options), 1);
        let address = typed::<(*mut i32, u8), *const i32>(&program, "bump").call((&raw mut number, 200)).unwrap();
        assert_eq!((address, number), (&raw const number, 201));
        assert_fails(look_up::<(i64, u8), *const i32>(&program, "bump"), "#0 is a `!llvm.ptr`, but Rust has `i64`");
        assert_fails(look_up::<(), ()>(&program, "hidden"), "its linkage keeps it within the module");
        assert!(typed::<(), bool>(&program, "internal").call(()).unwrap());
    }
}

#[test]
fn a_look_up_is_checked_against_the_signature() {
    let text = "func.func @clear(%m: memref<f32>, %n: ui8) -> f32 {
          %zero = arith.constant 0.0 : f32
          memref.store %zero, %m[] : memref<f32>
          return %zero : f32
        }
        func.func @wide(%v: vector<4xf32>) { return }";
    let program = add(&Session::new(), text, &Options::default());
    assert_fails(look_up::<(), f32>(&program, "clear"), "its type is `(memref<f32>, ui8) -> f32`, but Rust has 0 arg");
    assert_fails(look_up::<(ViewMut<f32>, u8), ()>(&program, "clear"), "but Rust has 0 results");
    assert_fails(look_up::<(ViewMut<f32>, i8), f32>(&program, "clear"), "argument #1 is a `ui8`");
    assert_fails(look_up::<(ViewMut<f64>, u8), f32>(&program, "clear"), "but Rust has `ViewMut<f64>`");
    assert_fails(look_up::<(View<f32>, u8), f32>(&program, "clear"), "that may be written, but Rust has `View<f32>`");
    assert_fails(look_up::<(ViewMut<f32>, u8), Tensor<f32>>(&program, "clear"), "result #0 is a `f32`");
    assert_fails(look_up::<(), ()>(&program, "wide"), "its `vector<4xf32>` has no counterpart");
    assert_fails(look_up::<(), ()>(&program, "claer"), "clear");

    let function = typed::<(ViewMut<f32>, u8), f32>(&program, "clear").untyped().clone();
    let inputs = &function.signature().inputs;
    assert_eq!((inputs[1].name.as_deref(), &inputs[1].kind), (Some("%n"), &Kind::Scalar(Scalar::U8)));
    let arguments = &mut [Number::I8(0).into(), Number::I8(0).into()];
    assert_fails(function.call(arguments), "argument #0 must be a `memref<f32>`, not a `i8`");
    assert_eq!(program.functions().map(|function| &*function.name).collect::<Vec<_>>(), ["clear", "wide"]);
}

#[test]
fn sessions_and_functions_are_shared_among_threads() {
    fn is_shared<T: Send + Sync + 'static>() {}
    is_shared::<(Session, Program, Function, TypedFunction<*mut u8, Tensor<f32>>, Diagnostic)>();
    let session = Session::new();
    let text = |n: i32| format!("func.func @f() -> i32 {{ %n = arith.constant {n} : i32  return %n : i32 }}");
    let work = |n| assert_eq!(typed::<(), i32>(&add(&session, &text(n), &both()[0]), "f").call(()).unwrap(), n);
    // A thread of a pool that waits may take up another of these jobs.
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().scope(|scope| {
        (0..60).for_each(|n| scope.spawn(move |_| work(n)));
    });
}
