//! The conditions on linalg's dynamic sizes, settled by folding them for sizes that are constants.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_core::verify::verify_module;
use rappel_dialects::{cf, tensor};
use rappel_passes::{Folds, Rewriter};

/// What is wrong with an op whose operands `%a`, `%b` and `%c` are tensors of these sizes.
fn complaints(shapes: &[&[u32]], op: &str) -> Vec<String> {
    let mut text = "func.func @f() {\n".to_owned();
    (0..10).for_each(|size| text += &format!("%n{size} = arith.constant {size} : index\n"));
    for (name, shape) in ["a", "b", "c"].into_iter().zip(shapes) {
        let sizes: Vec<_> = shape.iter().map(|size| format!("%n{size}")).collect();
        text += &format!("%{name} = tensor.empty({}) : tensor<{}f32>\n", sizes.join(", "), "?x".repeat(shape.len()));
    }
    text = format!("!v = tensor<?xf32>\n!m = tensor<?x?xf32>\n{text}%result = {op}\nreturn }}");
    let (mut ctx, source) = (Context::default(), Arc::new(Source::new("in.mlir", text.into_bytes())));
    rappel_dialects::ALL.iter().for_each(|dialect| ctx.register(dialect));
    let work = || {
        let mut module = parse_module(&ctx, source.clone(), Order::Sequential)?;
        module.attach_all(&ctx)?;
        rappel_tensor::add_runtime_checks(&ctx, &source, &mut module.top, false)?;
        let mut rw = Rewriter::new(&ctx, &mut module.top);
        for dim in rw.all::<tensor::Dim>() {
            let tensor::Dim { source, index } = rw.take(dim).op().view();
            let size = rw.definition::<tensor::Empty>(source).unwrap().sizes[rw.known_int(index).unwrap() as usize];
            rw.replace(&[size]);
        }
        rw.canonicalize(&Folds::standard());
        let message = |op| rw.at(op).view::<cf::Assert>().message.text(&ctx).rsplit(": ").next().unwrap().to_owned();
        let failed = rw.all::<cf::Assert>().into_iter().map(message).collect();
        verify_module(&ctx, &module).map(|()| failed)
    };
    work().unwrap_or_else(|error: Error| panic!("{}", error.message()))
}

#[test]
fn a_loop_has_one_size() {
    let op = "linalg.matvec ins(%a, %b : !m, !v) outs(%c : !v) -> !v";
    assert!(complaints(&[&[2, 3], &[3], &[2]], op).is_empty());
    assert_eq!(complaints(&[&[2, 3], &[4], &[2]], op), ["dimension 0 of operand #1 is not the size of loop #1"]);
}

#[test]
fn windows_stay_within_their_input_unless_there_are_none() {
    let op = "linalg.conv_1d ins(%a, %b : !v, !v) outs(%c : !v) -> !v";
    assert!(complaints(&[&[5], &[3], &[3]], op).is_empty());
    assert!(complaints(&[&[1], &[3], &[0]], op).is_empty());
    assert_eq!(complaints(&[&[4], &[3], &[3]], op), ["the loops reach outside dimension 0 of operand #0"]);
}

#[test]
fn a_falling_counter_may_go_below_zero() {
    let op = r#"linalg.generic {iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, j) -> (i - j + 1)>, affine_map<(i, j) -> (i, j)>]} ins(%a : !v) outs(%b : !m) {
        ^bb0(%x: f32, %y: f32): linalg.yield %x : f32 } -> !m"#;
    assert!(complaints(&[&[4], &[3, 2]], op).is_empty());
    assert_eq!(complaints(&[&[9], &[3, 3]], op).len(), 1);
}

#[test]
fn tiles_fit_their_tensor() {
    let op = "linalg.pack %a inner_dims_pos = [0] inner_tiles = [%n2] into %b : !v -> !m";
    assert!(complaints(&[&[6], &[3, 2]], op).is_empty());
    assert_eq!(complaints(&[&[5], &[3, 2]], op), ["the tiles do not fit dimension 0"]);
    assert_eq!(complaints(&[&[6], &[3, 4]], op), ["the tiles of dimension 0 have another size"]);
    let op = "linalg.unpack %b inner_dims_pos = [0] inner_tiles = [%n2] into %a : !m -> !v";
    assert!(complaints(&[&[5], &[3, 2]], op).is_empty());
    assert_eq!(complaints(&[&[7], &[3, 2]], op).len(), 1);
}

#[test]
fn softmax_keeps_the_shape() {
    let op = "linalg.softmax dimension(0) ins(%a : !v) outs(%b : !v) -> !v";
    assert_eq!(complaints(&[&[2], &[3]], op), ["the input and the output differ in dimension 0"]);
}
