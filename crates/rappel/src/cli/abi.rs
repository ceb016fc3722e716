//! The flags of `compile` and `run` that say how a module is lowered.

use clap::Args;
use rappel_core::ir::Loc;
use rappel_core::source::Source;
use rappel_llvm::DataLayout;

use super::{Identity, report};
use crate::Options;

#[derive(Args)]
#[command(next_help_heading = "ABI")]
pub struct Abi {
    /// The width of `index` [default: the module's dlti entry, else the width of a pointer]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    index_bitwidth: Option<u32>,
    /// LLVM's data layout string
    #[arg(long, value_name = "STRING", value_parser = |text: &str| DataLayout::parse(text).map(|_| text.to_owned()))]
    data_layout: Option<String>,
    /// Pass memrefs as bare pointers. Their shapes and layouts must be static
    #[arg(long)]
    bare_pointers: bool,
    /// Give every function a C wrapper, _mlir_ciface_NAME
    #[arg(long, conflicts_with = "bare_pointers")]
    c_interface: bool,
    /// Run scf.parallel, scf.forall and affine.parallel on threads; link the result with libomp
    #[arg(long)]
    openmp: bool,
    /// Check indices, slices and shapes at run time, and stop with the line of the op that is wrong
    #[arg(long)]
    runtime_checks: bool,
    /// Do not reorder sums, fuse products or approximate functions in linalg ops
    #[arg(long)]
    strict_float: bool,
    /// Give line tables to the functions that have no debug information
    #[arg(short = 'g', long)]
    line_tables: bool,
    /// Tell what was fused and tiled or why not, and of each copy that a tensor needs
    #[arg(long)]
    remarks: bool,
}

impl Abi {
    pub fn options(&self) -> Options {
        Options {
            index_width: self.index_bitwidth,
            data_layout: self.data_layout.clone(),
            bare_pointers: self.bare_pointers,
            c_interface: self.c_interface,
            openmp: self.openmp,
            runtime_checks: self.runtime_checks,
            strict_float: self.strict_float,
            line_tables: self.line_tables,
            on_remark: self.remarks.then_some(report::remark),
            on_left_out: Some(note_left_out),
            ..Options::default()
        }
    }
}

fn note_left_out(source: &Source, module: Loc, others: usize) {
    let (name, more) =
        (Identity::current().name, if others == 0 { String::new() } else { format!(", like {others} more") });
    let note = format!("this nested module is left out{more}; `{name} compile --module NAME` compiles one by its name");
    report::note(source, module, &note);
}
