//! The flags that show what `compile` does in each of its stages.

use std::sync::Arc;

use clap::Args;
use rappel_core::ir::Context;

use super::failure::Outcome;
use super::printing::Printing;
use super::report::log;
use super::timing;
use super::watching::{dump, text_of};
use crate::pipeline::{Options, Stage, Watch};

#[derive(Args)]
#[command(next_help_heading = "Watching the stages")]
pub struct Stages {
    /// Write the module to standard error after each of these stages
    #[arg(long, value_name = "STAGES", value_delimiter = ',', value_parser = Stage::DUMPED.map(Stage::name))]
    mlir_print_ir_after: Vec<String>,
    /// Write it after every one of them
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Write the time of each stage to standard error
    #[arg(long)]
    mlir_timing: bool,
}

impl Stages {
    /// Calls `compile`, and then shows what the flags ask for, even if it has failed.
    pub fn watch(
        &self,
        ctx: &Context,
        printing: &Printing,
        options: &Options,
        compile: impl FnOnce(&Options) -> Outcome,
    ) -> Outcome {
        let is_dumped = |stage: &Stage| {
            self.mlir_print_ir_after_all || self.mlir_print_ir_after.iter().any(|name| name == stage.name())
        };
        let dumped: Vec<_> = Stage::DUMPED.into_iter().filter(is_dumped).collect();
        if dumped.is_empty() && !self.mlir_timing {
            return compile(options);
        }
        let watch = Arc::new(Watch::new(dumped));
        let outcome = compile(&Options { watch: Some(watch.clone()), ..options.clone() });
        for stage in Stage::DUMPED {
            watch.take_module(stage).inspect(|module| dump("After", stage.name(), &text_of(ctx, printing, module)));
        }
        if self.mlir_timing {
            log(timing::table(&watch.times().map(|(stage, time)| (stage.name().into(), time)).collect::<Vec<_>>()));
        }
        outcome
    }
}
