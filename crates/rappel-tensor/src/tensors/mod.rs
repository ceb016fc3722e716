//! What is done with tensors while they are values: folds, and MLIR's passes on `tensor` and `ml_program`.

mod folds;
mod globals;

use rappel_dialects::tensor;
use rappel_passes::Rewriter;
use rappel_passes::manager::Pass;

pub use folds::register_folds;

/// The passes, under MLIR's names.
pub static PASSES: &[Pass] = &[
    Pass::on_functions(
        "convert-tensor-to-linalg",
        "Turns tensor.pad into a fill and tensor.insert_slice",
        |cx, body| {
            let mut rw = Rewriter::new(cx.ctx, body);
            rw.all::<tensor::Pad>().into_iter().try_for_each(|op| crate::bufferize::expand_op(&mut rw, op).map(drop))
        },
    ),
    Pass::on_functions(
        "mlprogram-pipeline-globals",
        "Reuses what was loaded from a global or stored in it, and removes dead stores",
        |cx, body| {
            globals::forward(cx.ctx, body);
            Ok(())
        },
    ),
];
