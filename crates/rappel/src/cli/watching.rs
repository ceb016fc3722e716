//! What `opt` does between its stages: verifying, dumping and timing.

use clap::Args;
use clap::builder::BoolishValueParser;
use rappel_core::diagnostic::Result;
use rappel_core::ir::{Context, Module};
use rappel_core::verify::{check_structure, verify_module};
use rappel_passes::manager::{Observer, Pipeline, Verification};

use super::pass_flags;
use super::printing::Printing;
use super::report::log;
use super::timing::Laps;

#[derive(Args)]
#[command(next_help_heading = "Watching the passes")]
pub struct Watching {
    /// Verify the module after every pass, or after none [default: after the last, and after each that is not built in]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    verify_each: Option<bool>,
    /// Write the module to standard error before each of these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    mlir_print_ir_before: Vec<String>,
    /// Write it after each of these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    mlir_print_ir_after: Vec<String>,
    /// Write it before every pass
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Write it after every pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Write it after a pass only if that has changed it
    #[arg(long)]
    mlir_print_ir_after_change: bool,
    /// Write it after a pass only if that has failed
    #[arg(long)]
    mlir_print_ir_after_failure: bool,
    /// Accepted for MLIR's sake: it is always the whole module that is written
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
    /// Write the time of each pass to standard error
    #[arg(long)]
    mlir_timing: bool,
}

impl Watching {
    /// Also checks the names of the passes to watch.
    pub fn apply_to(&self, pipeline: &mut Pipeline) -> Result<()> {
        pipeline.verification = match self.verify_each.or(self.mlir_print_ir_after_failure.then_some(true)) {
            Some(true) => Verification::Always,
            Some(false) => Verification::Never,
            None => Verification::Sparing,
        };
        let mut names = self.mlir_print_ir_before.iter().chain(&self.mlir_print_ir_after);
        names.try_for_each(|name| pass_flags::known().find(name).map(drop))
    }

    fn dumps_before(&self, pass: &str) -> bool {
        self.mlir_print_ir_before_all || self.mlir_print_ir_before.iter().any(|name| name == pass)
    }

    fn dumps_after(&self, pass: &str) -> bool {
        let is_for_all = self.mlir_print_ir_after_all
            || self.mlir_print_ir_after_failure
            || self.mlir_print_ir_after_change && self.mlir_print_ir_after.is_empty();
        is_for_all || self.mlir_print_ir_after.iter().any(|name| name == pass)
    }

    fn dumps_after_success(&self, pass: &str) -> bool {
        self.dumps_after(pass) && !self.mlir_print_ir_after_failure
    }
}

pub struct Watcher<'a> {
    ctx: &'a Context,
    flags: &'a Watching,
    printing: &'a Printing,
    /// The module before the pass in hand, if only changes are to be shown.
    earlier: Option<Vec<u8>>,
    laps: Laps,
}

impl Observer for Watcher<'_> {
    fn watches(&self, pass: &str) -> bool {
        self.flags.mlir_timing || self.flags.dumps_before(pass) || self.flags.dumps_after(pass)
    }

    fn before(&mut self, pass: &str, module: &Module) {
        let compares = self.flags.mlir_print_ir_after_change && self.flags.dumps_after_success(pass);
        if compares || self.flags.dumps_before(pass) {
            let text = self.text_of(module);
            if self.flags.dumps_before(pass) {
                dump("Before", pass, &text);
            }
            self.earlier = compares.then_some(text);
            self.laps.end("dump");
        }
    }

    fn finished(&mut self, work: &str) {
        self.laps.end(work);
    }

    fn after(&mut self, pass: &str, module: &Module) {
        if self.flags.dumps_after_success(pass) {
            let text = self.text_of(module);
            if self.earlier.take().is_none_or(|earlier| earlier != text) {
                dump("After", pass, &text);
            }
            self.laps.end("dump");
        }
    }

    fn failed(&mut self, pass: &str, module: &Module) {
        if self.flags.dumps_after(pass) {
            dump("After Failed", pass, &self.text_of(module));
        }
    }

    fn report(&mut self, text: &str) {
        log(text);
    }
}

impl<'a> Watcher<'a> {
    pub fn new(ctx: &'a Context, flags: &'a Watching, printing: &'a Printing) -> Self {
        Self { ctx, flags, printing, earlier: None, laps: Laps::start() }
    }

    pub fn finish(self) {
        if self.flags.mlir_timing {
            log(self.laps.table());
        }
    }

    fn text_of(&self, module: &Module) -> Vec<u8> {
        text_of(self.ctx, self.printing, module)
    }
}

/// Prints a module that may be invalid, which an op's own syntax does not allow for.
pub fn text_of(ctx: &Context, printing: &Printing, module: &Module) -> Vec<u8> {
    match check_structure(ctx, module) {
        Err(error) => format!("// The module cannot be printed: {error}\n").into(),
        Ok(()) if verify_module(ctx, module).is_ok() => printing.print(ctx, module),
        Ok(()) => printing.generic().print(ctx, module),
    }
}

/// Writes a module's text to standard error, under the line that MLIR's tools look for.
pub fn dump(when: &str, stage: &str, text: &[u8]) {
    log(format!("// -----// IR Dump {when} ({stage}) //----- //\n"));
    log(text);
}
