//! A flag for each pass of the table.

use std::sync::OnceLock;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rappel_core::diagnostic::Result;
use rappel_core::ir::Context;

use crate::passes::{Pass, Pipeline};

const PIPELINE: &str = "pass-pipeline";

/// clap asks for the flags with no way to pass the compiler along.
static KNOWN: OnceLock<Vec<&Pass>> = OnceLock::new();

pub fn offer(passes: &[&'static Pass]) {
    KNOWN.get_or_init(|| passes.into());
}

pub fn known() -> &'static [&'static Pass] {
    KNOWN.get().map_or(&[], Vec::as_slice)
}

pub struct PassFlags {
    pipeline: Option<String>,
    /// `NAME=OPTIONS`, in the order given.
    flags: Vec<String>,
}

impl PassFlags {
    pub fn pipeline(&self, ctx: &Context) -> Result<Pipeline> {
        let mut pipeline = Pipeline::parse(known(), self.pipeline.as_deref().unwrap_or_default())?;
        self.flags.iter().try_for_each(|flag| pipeline.push(known(), flag))?;
        pipeline.check(ctx).map(|()| pipeline)
    }
}

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let pipeline = Arg::new(PIPELINE).long(PIPELINE).short('p').value_name("PIPELINE");
        let pipeline =
            pipeline.help("The passes as one text, such as 'builtin.module(func.func(cse),convert-to-llvm)'");
        command.next_help_heading("Passes").arg(pipeline).args(known().iter().copied().map(flag_of))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn flag_of(pass: &Pass) -> Arg {
    let options: Vec<_> = pass.options.iter().filter(|option| option.has_effect).map(|option| option.name).collect();
    let help =
        if options.is_empty() { pass.summary.into() } else { format!("{} [{}]", pass.summary, options.join(", ")) };
    let flag = Arg::new(pass.name).long(pass.name).help(help).conflicts_with(PIPELINE).action(ArgAction::Append);
    flag.value_name("OPTIONS").num_args(0..=1).require_equals(true).default_missing_value("")
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Vec::new();
        for Pass { name, .. } in known() {
            let given = matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(matches.get_many::<String>(name).into_iter().flatten());
            flags.extend(given.map(|(position, options)| (position, format!("{name}={options}"))));
        }
        flags.sort();
        Ok(Self {
            pipeline: matches.get_one(PIPELINE).cloned(),
            flags: flags.into_iter().map(|(_, flag)| flag).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
