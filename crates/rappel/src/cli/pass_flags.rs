//! A flag for each pass of the table.

use std::ffi::OsString;
use std::sync::OnceLock;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rappel_core::diagnostic::Result;
use rappel_core::ir::Context;
use rappel_passes::manager::{OptionInfo, Pass, Passes, Pipeline};

const PIPELINE: &str = "pass-pipeline";

/// clap asks for the flags with no way to pass the compiler along.
static KNOWN: OnceLock<Passes> = OnceLock::new();

pub fn offer(passes: &Passes) {
    KNOWN.get_or_init(|| passes.clone());
}

pub fn known() -> &'static Passes {
    KNOWN.get_or_init(|| Passes::new(&[]))
}

/// Gives `opt` a flag for each lacking pass that these words name. A flag for every such pass would slow each start.
pub fn with_stand_ins(command: Command, words: &[OsString]) -> Command {
    let names = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--")?.split('=').next());
    let mut passes: Vec<_> = names.filter_map(|name| known().stand_in(name)).collect();
    if passes.is_empty() {
        return command;
    }
    passes.sort_by_key(|pass| pass.name());
    passes.dedup_by_key(|pass| pass.name());
    command.mut_subcommand("opt", |opt| opt.args(passes.into_iter().map(|pass| flag_of(pass).hide(true))))
}

pub struct PassFlags {
    pipeline: Option<String>,
    /// The position, the name and the options of each, in order.
    flags: Vec<(usize, &'static str, String)>,
}

impl PassFlags {
    pub fn pipeline(&self, ctx: &Context) -> Result<Pipeline> {
        let mut pipeline = Pipeline::parse(ctx, known(), self.pipeline.as_deref().unwrap_or_default())?;
        self.flags.iter().try_for_each(|(_, name, options)| pipeline.push(ctx, known(), name, options))?;
        Ok(pipeline)
    }
}

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let pipeline = Arg::new(PIPELINE).long(PIPELINE).short('p').value_name("PIPELINE");
        let pipeline =
            pipeline.help("The passes as one text, such as 'builtin.module(func.func(cse),convert-to-llvm)'");
        command.next_help_heading("Passes").arg(pipeline).args(known().iter().map(flag_of))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn flag_of(pass: &Pass) -> Arg {
    let options = pass.options().iter().map(|option| option.info()).filter(|option| option.has_effect);
    let help = options.fold(pass.summary().to_owned(), |help, option| help + &line_of(option));
    let flag = Arg::new(pass.name()).long(pass.name()).help(help).conflicts_with(PIPELINE).action(ArgAction::Append);
    flag.value_name("OPTIONS").num_args(0..=1).require_equals(true).default_missing_value("")
}

fn line_of(OptionInfo { name, default, help, choices, .. }: OptionInfo) -> String {
    let choices = if choices.is_empty() { String::new() } else { format!(" [one of: {}]", choices.join(", ")) };
    format!("\n  {name}={default}  {help}{choices}")
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Vec::new();
        let stand_ins = matches.ids().filter_map(|id| known().stand_in(id.as_str()));
        for name in known().iter().chain(stand_ins).map(Pass::name) {
            let positions = matches.indices_of(name).into_iter().flatten();
            let given = positions.zip(matches.get_many::<String>(name).into_iter().flatten());
            flags.extend(given.map(|(position, options)| (position, name, options.clone())));
        }
        flags.sort();
        Ok(Self { pipeline: matches.get_one(PIPELINE).cloned(), flags })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
