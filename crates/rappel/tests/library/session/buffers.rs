//! Views as arguments, and buffers as results.

use rappel::Session;
use rappel::session::{AnyView, Kind, Mismatch, Scalar, Tensor, View, ViewMut};

use super::*;

/// `@f` adds its position in row-major order to each element.
fn numbering(ty: &str) -> String {
    format!(
        "func.func @f(%m: {ty}) {{
           %c1 = arith.constant 1 : index
           %columns = memref.dim %m, %c1 : {ty}
           linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = [\"parallel\", \"parallel\"]}}
               outs(%m : {ty}) {{
           ^bb0(%x: i32):
             %i = linalg.index 0 : index
             %j = linalg.index 1 : index
             %row = arith.muli %i, %columns : index
             %at = arith.addi %row, %j : index
             %n = arith.index_cast %at : index to i32
             %y = arith.addi %x, %n : i32
             linalg.yield %y : i32
           }}
           return
         }}"
    )
}

#[test]
fn any_strides_suit_any_layout_that_a_dense_copy_does() {
    let layouts = ["?x?xi32", "2x3xi32", "?x?xi32, strided<[?, ?], offset: ?>", "2x?xi32, strided<[?, 1], offset: 4>"];
    let views = [(0, [3, 1]), (0, [1, 2]), (11, [-6, -2]), (1, [6, 1])];
    for (layout, options) in layouts.iter().flat_map(|layout| both().map(|options| (layout, options))) {
        let f =
            typed::<ViewMut<i32>, ()>(&add(&Session::new(), &numbering(&format!("memref<{layout}>")), &options), "f");
        for (offset, strides) in views {
            let mut data = [10; 12];
            let mut view = ViewMut::strided(&mut data, offset, &[2, 3], &strides).unwrap();
            f.call(view.view_mut()).unwrap();
            assert_eq!(view.iter().collect::<Vec<_>>(), [10, 11, 12, 13, 14, 15], "{layout} {strides:?}");
            assert_eq!(data.iter().sum::<i32>(), 135);
        }
        f.call(ViewMut::new(&mut [0; 6], &[2, 3]).unwrap()).unwrap();
    }
}

#[test]
fn a_view_that_does_not_suit_is_refused() {
    let program = add(&Session::new(), &numbering("memref<?x2xi32, strided<[4, 1]>>"), &both()[0]);
    let f = typed::<ViewMut<i32>, ()>(&program, "f");
    let (input, mut data) = (&f.untyped().signature().inputs[0], [0; 8]);
    assert_eq!(input.check(&ViewMut::new(&mut data, &[8]).unwrap().into()), Err(Mismatch::Rank));
    assert_eq!(input.check(&ViewMut::new(&mut data, &[2, 4]).unwrap().into()), Err(Mismatch::Size));
    assert_eq!(input.check(&ViewMut::new(&mut [0f32; 2], &[1, 2]).unwrap().into()), Err(Mismatch::Type));
    assert_eq!(input.check(&View::new(&data, &[4, 2]).unwrap().into()), Err(Mismatch::ReadOnly));
    assert_fails(f.call(ViewMut::new(&mut data, &[4, 2]).unwrap()), "whose strides in bytes are [8, 4]");
    f.call(ViewMut::strided(&mut data, 0, &[2, 2], &[4, 1]).unwrap()).unwrap();
    f.call(ViewMut::new(&mut [], &[0, 2]).unwrap()).unwrap();
    assert_eq!(data, [0, 1, 0, 0, 2, 3, 0, 0]);

    assert_fails(View::strided(&data, 0, &[2], &[8]), "reaches outside");
    assert_fails(View::strided(&data, 0, &[2], &[-1]), "reaches outside");
    assert_fails(View::strided(&data, 0, &[3, 3], &[isize::MAX; 2]), "reaches outside");
    assert_fails(View::strided(&data, 0, &[usize::MAX; 2], &[0; 2]), "is no layout");
    assert_fails(ViewMut::strided(&mut data, 0, &[2, 3], &[2, 1]), "may name an element twice");
}

#[test]
fn unaligned_elements_are_copied() {
    let program = add(&Session::new(), &numbering("memref<?x?xi32, strided<[?, ?]>>"), &both()[1]);
    let (f, mut bytes) = (typed::<ViewMut<i32>, ()>(&program, "f"), [0u8; 16]);
    // SAFETY: the three elements lie within the bytes.
    let view = unsafe { AnyView::from_raw(Scalar::I32, bytes.as_mut_ptr().add(1), &[1, 3], &[0, 5], true) };
    assert!(f.untyped().signature().inputs[0].is_copied(&view));
    f.untyped().call(&mut [view.into()]).unwrap();
    assert_eq!([6, 11].map(|at| i32::from_ne_bytes(bytes[at..at + 4].try_into().unwrap())), [1, 2]);
}

#[test]
fn the_ops_tell_which_memrefs_may_be_written() {
    let text = "func.func private @elsewhere(memref<4xf32>)
        func.func private @reader(memref<4xf32>)
        func.func @copy(%from: memref<4xf32>, %to: memref<4xf32>) {
          linalg.copy ins(%from : memref<4xf32>) outs(%to : memref<4xf32>)
          return
        }
        func.func @f(%read: memref<4xf32>, %passed: memref<4xf32>, %viewed: memref<4xf32>, %chosen: memref<4xf32>,
                     %carried: memref<4xf32>, %left: memref<4xf32>, %exposed: memref<4xf32>, %c: i1, %i: index) {
          %x = memref.load %read[%i] : memref<4xf32>
          call @copy(%read, %passed) : (memref<4xf32>, memref<4xf32>) -> ()
          call @reader(%read) : (memref<4xf32>) -> ()
          %view = memref.cast %viewed : memref<4xf32> to memref<?xf32>
          memref.store %x, %view[%i] : memref<?xf32>
          %own = memref.alloca() : memref<4xf32>
          %choice = scf.if %c -> memref<4xf32> { scf.yield %own : memref<4xf32> } else { scf.yield %chosen : memref<4xf32> }
          memref.store %x, %choice[%i] : memref<4xf32>
          call @elsewhere(%left) : (memref<4xf32>) -> ()
          %address = memref.extract_aligned_pointer_as_index %exposed : memref<4xf32> -> index
          cf.br ^next(%carried : memref<4xf32>)
        ^next(%again: memref<4xf32>):
          memref.store %x, %again[%i] : memref<4xf32>
          return
        }";
    let session = Session::new();
    session.define("elsewhere", |_: ViewMut<f32>| ());
    session.define("reader", |_: View<f32>| ());
    let program = add(&session, text, &both()[0]);
    let signature = program.functions().last().unwrap().signature.as_ref().unwrap();
    let only_read = signature.inputs.iter().filter(|input| matches!(&input.kind, Kind::Buffer(ty) if !ty.may_write));
    assert_eq!(only_read.filter_map(|input| input.name.as_deref()).collect::<Vec<_>>(), ["%read"]);
}

#[test]
fn tensors_take_any_strides_and_are_written_only_if_marked() {
    let text =
        "func.func @sum(%a: tensor<?x2xf32>, %b: tensor<?x2xf32> {bufferization.writable = true}) -> tensor<?x2xf32> {
          %r = arith.addf %a, %b : tensor<?x2xf32>
          return %r : tensor<?x2xf32>
        }
        func.func private @negate(%t: tensor<*xf32>) -> (tensor<2xf32>, tensor<*xf32>) {
          %ranked = tensor.cast %t : tensor<*xf32> to tensor<2xf32>
          %r = arith.negf %ranked : tensor<2xf32>
          %unranked = tensor.cast %r : tensor<2xf32> to tensor<*xf32>
          return %r, %unranked : tensor<2xf32>, tensor<*xf32>
        }
        func.func @is_negative(%t: tensor<2xf32>) -> tensor<2xi1> {
          %zero = arith.constant dense<0.0> : tensor<2xf32>
          %r = arith.cmpf olt, %t, %zero : tensor<2xf32>
          return %r : tensor<2xi1>
        }";
    for options in both() {
        let (program, data) = (add(&Session::new(), text, &options), [1.0, -2.0, 3.0]);
        let (rows, mut b) = (View::strided(&data, 0, &[2, 2], &[0, 2]).unwrap(), [10.0; 4]);
        let sum = typed::<(View<f32>, ViewMut<f32>), Tensor<f32>>(&program, "sum");
        let sum = sum.call((rows, ViewMut::new(&mut b, &[2, 2]).unwrap())).unwrap();
        assert_eq!((sum.shape(), &*sum), (&[2, 2][..], &[11.0, 13.0, 11.0, 13.0][..]));
        assert_fails(look_up::<(View<f32>, View<f32>), Tensor<f32>>(&program, "sum"), "may be written");

        let negate = typed::<View<f32>, (Tensor<f32>, Tensor<f32>)>(&program, "negate");
        let (ranked, unranked) = negate.call(View::strided(&data, 0, &[2], &[2]).unwrap()).unwrap();
        assert_eq!([&*ranked, &*unranked], [[-1.0, -3.0]; 2]);
        let signs = typed::<View<f32>, Tensor<bool>>(&program, "is_negative").call(data[..2].into()).unwrap();
        assert_eq!(*signs, [false, true]);
    }
}

#[test]
fn each_result_is_a_buffer_of_its_own() {
    let text = "memref.global constant @table : memref<2xi32> = dense<[1, 2]>
        !all = memref<2xi32>
        !part = memref<2xi32, strided<[2], offset: 1>>
        func.func @f(%given: !all) -> (!all, !all, !part, memref<16777216xi32>, !all, !all) {
          %global = memref.get_global @table : !all
          %large = memref.alloc() : memref<16777216xi32>
          %other = memref.alloc() : memref<16777216xi32>
          %part = memref.subview %other[1] [2] [2] : memref<16777216xi32> to !part
          memref.copy %global, %part : !all to !part
          %new = memref.alloc() : !all
          memref.copy %given, %new : !all to !all
          return %global, %given, %part, %large, %new, %new : !all, !all, !part, memref<16777216xi32>, !all, !all
        }";
    type T = Tensor<i32>;
    for options in both() {
        let f = typed::<View<i32>, (T, T, T, T, T, T)>(&add(&Session::new(), text, &options), "f");
        assert_frees(|| {
            let (mut global, mut given, part, _, mut new, again) = f.call([3, 4][..].into()).unwrap();
            assert_eq!([&*global, &*given, &*part, &*new], [[1, 2], [3, 4], [1, 2], [3, 4]]);
            (global[0], given[0], new[0]) = (0, 0, 0);
            assert_eq!(*again, [3, 4]);
        });
    }
}

#[test]
fn a_narrow_index_and_bare_pointers_reach_the_elements() {
    let changes: [fn(&mut Options); 2] = [|o| o.index_width = Some(32), |o| o.bare_pointers = true];
    for (change, mut options) in changes.into_iter().flat_map(|change| both().map(|options| (change, options))) {
        change(&mut options);
        let (program, mut data) = (add(&Session::new(), &numbering("memref<2x2xi32>"), &options), [0; 4]);
        typed::<ViewMut<i32>, ()>(&program, "f")
            .call(ViewMut::strided(&mut data, 0, &[2, 2], &[1, 2]).unwrap())
            .unwrap();
        assert_eq!(data, [0, 2, 1, 3]);
    }
}
