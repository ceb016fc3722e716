//! What a link has to know of a module.

use rappel_core::diagnostic::advice;
use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_llvm::Triple;

use super::Emit;
use crate::Options;
use crate::functions::FunctionType;

pub struct Linkage {
    pub is_library: bool,
    pub triple: Triple,
    pub index_width: u32,
    /// C that the program starts in, unless `@main` is as C has it.
    pub start: Option<String>,
    /// Where the module names each of its symbols.
    pub places: HashMap<String, Loc>,
}

impl Linkage {
    /// `module` is sound.
    pub fn of(ctx: &Context, module: &Module, kind: Emit, options: &Options) -> Result<Self> {
        let (root, is_library) = (module.root(ctx), kind == Emit::SharedLibrary);
        let rappel_lower::Options { target, index_width, .. } = options.lowering(root)?;
        let places = root.children().filter_map(|op| Some((op.symbol_name()?.text(ctx).into_owned(), op.loc())));
        let main = root.children().find(|op| op.symbol_name().is_some_and(|name| name.is(ctx, "main")));
        let start = match main.filter(|op| op.has(Trait::Function)) {
            _ if is_library => None,
            Some(main) => start_for(main, index_width).map_err(|error| error.at(main.loc()))?,
            None if main.is_none() && !options.libraries.is_empty() => None,
            None => bail!(
                "a program needs a function `@main`{}",
                advice("; for other output, give `--emit` or an extension such as `.ll`", "")
            ),
        };
        Ok(Self { is_library, triple: target.triple.clone(), index_width, start, places: places.collect() })
    }
}

/// Treats the result as `rappel run` does: an `i32` is the exit status, and another number is printed.
fn start_for(main: OpRef, index_width: u32) -> Result<Option<String>> {
    let ctx = main.ctx;
    ensure!(!llvm::Linkage::of(main).is_local(), "a program cannot start at `@main`, since its linkage hides it");
    let FunctionType { inputs, results, .. } = FunctionType::of(main);
    let width = |ty: Type| if ty == Type::INDEX { Some(index_width) } else { ty.integer_width(ctx) };
    let parameters = match inputs[..] {
        [] => 0,
        [count, ref lists @ ..]
            if width(count) == Some(32)
                && matches!(lists.len(), 1 | 2)
                && lists.iter().all(|&ty| llvm::is_pointer(ctx, ty)) =>
        {
            inputs.len()
        }
        _ => bail!("a program's `@main` must take no arguments, or C's `argc` and `argv`"),
    };
    let (result, format) = match results[..] {
        [] => ("void", None),
        [ty] if width(ty) == Some(32) => return Ok(None),
        [ty] if width(ty) == Some(64) => ("long long", Some("%lld")),
        [Type::F32] => ("float", Some("%e")),
        [Type::F64] => ("double", Some("%e")),
        _ => bail!("a program's `@main` must return nothing, or one i32, i64, f32 or f64"),
    };
    let types = if parameters == 0 { "void".into() } else { ["int", "char **", "char **"][..parameters].join(", ") };
    let call = format!("__real_main({})", ["argc", "argv", "envp"][..parameters].join(", "));
    let statement = format.map_or(call.clone(), |format| format!("printf(\"{format}\\n\", {call})"));
    Ok(Some(format!(
        "int printf(const char *, ...);\n{result} __real_main({types});\n\
         int __wrap_main(int argc, char **argv, char **envp) {{ {statement}; return 0; }}\n"
    )))
}
