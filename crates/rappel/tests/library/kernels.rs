//! How much kernels do with a large constant while compiling, however often it is used.

use std::sync::{Arc, Mutex};

use rappel::{Compiler, Diagnostic, Level, Options};

const USES: usize = 40;

/// How many remarks have these words, for a function of `USES` blocks. Each has a `step` that makes `%next` of `%last`.
fn remarks_with(words: &str, step: impl Fn(usize) -> String) -> usize {
    let numbers: Vec<_> = (0..72 * 72 + USES).map(|number| number.to_string()).collect();
    let mut text = format!(
        "!m = tensor<72x72xi32>
         !all = tensor<{}xi32>
         func.func @f(%x: !m) -> !m {{
           %all = arith.constant dense<[{}]> : !all
           %v0 = arith.constant dense<[[{}]]> : !m\n",
        numbers.len(),
        numbers.join(","),
        numbers.chunks_exact(72).map(|row| row.join(",")).collect::<Vec<_>>().join("],["),
    );
    for at in 0..USES {
        let step = step(at).replace("%last", &format!("%v{at}")).replace("%next", &format!("%v{}", at + 1));
        text += &format!("cf.br ^b{at}\n^b{at}:\n{step}\n");
    }
    text += &format!("return %v{USES} : !m }}");
    let (compiler, mut options, remarks) = (Compiler::new(), Options::default(), Arc::new(Mutex::new(Vec::new())));
    let kept = remarks.clone();
    options.level = Some(Level::O2);
    options.on_remark =
        Some(Arc::new(move |remark: &Diagnostic| kept.lock().unwrap().push(remark.message().to_owned())));
    compiler.compile(&compiler.parse("in.mlir", text).unwrap(), &options).unwrap();
    remarks.lock().unwrap().iter().filter(|remark| remark.contains(words)).count()
}

#[test]
fn a_weight_that_many_blocks_read_is_packed_for_them_all() {
    let step = |_| "%next = linalg.matmul ins(%x, %v0 : !m, !m) outs(%last : !m) -> !m".to_owned();
    assert_eq!(remarks_with("packed while compiling", step), USES);
}

#[test]
fn only_so_many_different_parts_of_a_weight_are_packed() {
    let step = |at| {
        format!(
            "%row{at} = tensor.extract_slice %all[{at}] [5184] [1] : !all to tensor<5184xi32>
             %w{at} = tensor.expand_shape %row{at} [[0, 1]] output_shape [72, 72] : tensor<5184xi32> into !m
             %next = linalg.matmul ins(%x, %w{at} : !m, !m) outs(%x : !m) -> !m
             bufferization.to_buffer %next read_only : !m to memref<72x72xi32>"
        )
    };
    assert!((USES / 2..USES).contains(&remarks_with("packed while compiling", step)));
}

#[test]
fn a_chain_of_folds_ends_even_if_it_runs_through_many_blocks() {
    let step = |_| "%next = arith.addi %last, %last : !m".to_owned();
    assert!((1..USES).contains(&remarks_with("worked out while compiling", step)));
}
