//! `rappel run`: compile into this process, and call a function.

use std::ffi::{CString, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use rappel_core::source::Source;
use rappel_exec::{Entry, Jit, JitOptions, Returned, Scalar};
use rappel_llvm::{Purpose, Triple};

use super::abi::Abi;
use super::era::Era;
use super::failure::{Failure, Outcome};
use super::input::Input;
use super::target::{Effort, with_architecture};
use super::{output, process};
use crate::emit::Job;
use crate::pipeline::{Compiled, Given};
use crate::{Compiler, Emit, Options, pipeline};

/// The libraries that scripts name from MLIR's own folder. Whatever a program needs of them is found without a path.
const BUILT_IN: [&str; 5] =
    ["libmlir_runner_utils", "libmlir_c_runner_utils", "libmlir_float16_utils", "libmlir_async_runtime", "libomp"];

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The function to call
    #[arg(short = 'e', long = "entry", value_name = "NAME", default_value = "main")]
    entry: String,
    /// Check that the function returns this, and print it [default: an i32 is the exit status, others are printed]
    #[arg(long, value_name = "TYPE")]
    entry_point_result: Option<ResultType>,
    /// Libraries that define what the program calls. Rappel's runtime is built in
    #[arg(long, value_name = "FILES", value_delimiter = ',')]
    shared_libs: Vec<PathBuf>,
    #[command(flatten)]
    effort: Effort,
    /// The processor to make code for, such as x86-64-v3 or generic [default: this machine's]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// The architecture, which must be this machine's
    #[arg(long, value_name = "NAME")]
    march: Option<String>,
    /// Also write the program as an object file, before it runs
    #[arg(long)]
    dump_object_file: bool,
    /// The name of that file [default: the input's, with .o added]
    #[arg(long, value_name = "FILE")]
    object_filename: Option<PathBuf>,
    /// Arguments for a function that takes C's argc and argv
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    abi: Abi,
    #[command(flatten)]
    era: Era,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResultType {
    Void,
    I32,
    I64,
    F32,
    F64,
}

impl Run {
    /// Returns only if the program cannot be started.
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        let options =
            Options { purpose: Purpose::Execution, cpu: self.cpu.clone(), ..self.effort.added_to(self.abi.options()) };
        self.check_architecture()?;
        pipeline::check_processor(&options)?;
        self.input.process(self.era.apply_to(compiler).allow_foreign_attributes(), |compiler, source| {
            let compiled = Given::Source(source).take_through(compiler, &options, &mut |stages, module| {
                pipeline::make(stages, module, &mut io::sink())
            });
            let Compiled { made, index_width } = compiled.map_err(Failure::within(compiler, source))?;
            let mut module = made.into_code()?;
            let entry = module.entry(&self.entry)?;
            self.check(&entry)?;
            module.set_atexit_apart();
            let may_start_threads = module.imports().iter().any(|name| process::starts_threads(name))
                || self.shared_libs.iter().any(|library| !is_mlirs(library));
            process::check_output_at_exit();
            let shared_libraries = self.shared_libs.iter().filter(|path| !is_built_in(path)).cloned().collect();
            let jit = Jit::new(
                module,
                &JitOptions { shared_libraries, symbols: process::symbols(), ..options.jit(index_width) },
            )?;
            let arguments =
                [source.name().as_bytes()].into_iter().chain(self.arguments.iter().map(|word| word.as_bytes()));
            let arguments: Vec<_> = arguments.filter_map(|word| CString::new(word).ok()).collect();
            jit.address(&self.entry)?;
            if self.dump_object_file {
                self.write_object(compiler, source, &options)?;
            }
            process::hand_over(jit.destructors()?, may_start_threads);
            // SAFETY: running the user's program is what the user asks for.
            let status = unsafe {
                jit.construct()?;
                self.conclude(&entry, jit.call(&entry, &arguments)?)
            };
            // The code stays in place, for the program's other threads and for its handlers of the exit.
            std::process::exit(status)
        })
    }

    fn check_architecture(&self) -> Outcome {
        let host = Triple::host();
        match self.march.as_ref().filter(|name| Triple::new(&with_architecture(None, name)).arch != host.arch) {
            Some(name) => Err(Failure::new(format_args!("this machine runs {} code, not `{name}`", host.arch_name()))),
            None => Ok(()),
        }
    }

    /// The code in memory is no file, so the program is compiled again for the same processor.
    fn write_object(&self, compiler: &Compiler, source: &Arc<Source>, options: &Options) -> Outcome {
        let (cpu, target_triple) = (options.processor().map(String::from), Some(Triple::host().as_str().into()));
        let options = Options { cpu, target_triple, ..options.silenced() };
        let job = Job::new(Emit::Object, &options)?;
        let path = self.object_filename.clone().unwrap_or_else(|| self.input.path.with_added_extension("o"));
        output::write_with(&path, job.nature(), |out| Ok(job.run(compiler, Given::Source(source), out)?))
    }

    fn check(&self, entry: &Entry) -> Outcome {
        let (name, result) = (&self.entry, entry.result);
        let wanted = self.entry_point_result.map_or(result, |ty| match ty {
            ResultType::Void => Scalar::Void,
            ResultType::I32 => Scalar::I32,
            ResultType::I64 => Scalar::I64,
            ResultType::F32 => Scalar::F32,
            ResultType::F64 => Scalar::F64,
        });
        if wanted != result {
            return Err(Failure::new(format_args!(
                "`@{name}` returns {result}, not {wanted}: pass --entry-point-result={result}"
            )));
        }
        if !entry.takes_arguments && !self.arguments.is_empty() {
            return Err(Failure::new(format_args!("`@{name}` takes no arguments")));
        }
        Ok(())
    }

    /// Prints the result, unless it is the exit status.
    fn conclude(&self, entry: &Entry, returned: Returned) -> i32 {
        // SAFETY: each format takes its argument. C's stream keeps the line in order with the program's output.
        match returned {
            Returned::Nothing => {}
            Returned::Integer(status) if entry.result == Scalar::I32 && self.entry_point_result.is_none() => {
                return status as i32;
            }
            Returned::Integer(value) => _ = unsafe { libc::printf(c"%lld\n".as_ptr(), value) },
            Returned::Float(value) => _ = unsafe { libc::printf(c"%e\n".as_ptr(), value) },
        }
        0
    }
}

fn is_mlirs(library: &Path) -> bool {
    library.file_prefix().is_some_and(|name| BUILT_IN.iter().any(|known| name == *known))
}

fn is_built_in(library: &Path) -> bool {
    is_mlirs(library) && !library.exists()
}
