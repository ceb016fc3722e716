//! The options of a pass: `name=value flag list={a,b}`.

use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;

use super::{Pass, syntax};

/// An option of a pass, whose value is a `T`. It is a constant that the pass [declares](Pass::with_options) and
/// [reads](super::PassContext::option). A wrong value is refused before any input is read.
pub struct PassOption<T> {
    info: OptionInfo,
    check: fn(&Context, &T) -> Result<()>,
}

/// What the help says of an option.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct OptionInfo {
    /// As in `name=value`.
    pub name: &'static str,
    /// Its value where it is not given, spelled as in a pipeline.
    pub default: &'static str,
    /// What it does, in a line.
    pub help: &'static str,
    /// The only values that it takes, if there are any here.
    pub choices: &'static [&'static str],
    /// False for one that is [only accepted](PassOption::accepted).
    pub has_effect: bool,
}

impl<T: OptionValue> PassOption<T> {
    /// `default` is spelled as in a pipeline, such as `"4"` or `"false"`.
    pub const fn new(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self { info: OptionInfo { name, default, help, choices: &[], has_effect: true }, check: |_, _| Ok(()) }
    }

    /// An option of MLIR's that only picks among ways to the same result. It is checked, and has no effect.
    pub const fn accepted(name: &'static str) -> Self {
        let mut option = Self::new(name, "", "");
        option.info.has_effect = false;
        option
    }

    /// Allows only these values.
    pub const fn one_of(mut self, choices: &'static [&'static str]) -> Self {
        self.info.choices = choices;
        self
    }

    /// Allows only the values that pass `check`.
    pub const fn checked(mut self, check: fn(&Context, &T) -> Result<()>) -> Self {
        self.check = check;
        self
    }
}

/// A [`PassOption`] of any type.
pub trait AnyOption: Sync {
    /// Its name, its default and its help.
    fn info(&self) -> OptionInfo;

    /// Says what is wrong with a value, if anything is.
    fn check(&self, ctx: &Context, text: &str) -> Result<()>;
}

impl<T: OptionValue> AnyOption for PassOption<T> {
    fn info(&self) -> OptionInfo {
        self.info
    }

    fn check(&self, ctx: &Context, text: &str) -> Result<()> {
        let words = self.info.choices;
        ensure!(
            words.is_empty() || words.contains(&text),
            "expected one of `{}`, but found `{text}`",
            words.join("`, `")
        );
        (self.check)(ctx, &T::from_text(text)?)
    }
}

/// A type that an option may have: `bool`, a number, `String`, a `Vec` (`a,b`) or one of your own.
pub trait OptionValue: Sized {
    /// Reads what follows the `=`, without the quotes or braces around it. It is empty for a bare name.
    fn from_text(text: &str) -> Result<Self>;
}

/// In the spellings that MLIR's tools take. A bare name is true.
impl OptionValue for bool {
    fn from_text(text: &str) -> Result<Self> {
        match text {
            "" | "1" | "true" | "True" | "TRUE" => Ok(true),
            "0" | "false" | "False" | "FALSE" => Ok(false),
            _ => bail!("expected `true` or `false`, but found `{text}`"),
        }
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl OptionValue for $number {
            fn from_text(text: &str) -> Result<Self> {
                text.parse().or_else(|_| bail!("expected a number ({}), but found `{text}`", stringify!($number)))
            }
        }
    )*};
}
numbers!(i32 i64 u32 u64 usize f32 f64);

impl OptionValue for String {
    fn from_text(text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    fn from_text(text: &str) -> Result<Self> {
        syntax::split(text, |c| c == ',')?.into_iter().map(|piece| T::from_text(unwrapped(piece))).collect()
    }
}

/// The options that a pipeline gives a pass, each of them checked.
#[derive(Default)]
pub(super) struct Given(Vec<(&'static str, String)>);

impl Given {
    pub fn parse(ctx: &Context, pass: &Pass, text: &str) -> Result<Self> {
        let parse_one = |piece: &str| {
            let (name, value) = piece.split_once('=').unwrap_or((piece, ""));
            let Some(option) = pass.options().iter().find(|option| option.info().name == name) else {
                let suggestion = did_you_mean(name, pass.options().iter().map(|option| option.info().name));
                bail!("the pass `{}` has no option `{name}`{suggestion}", pass.name());
            };
            let value = unwrapped(value);
            let blame = |error: Error| error.about(format_args!("the option `{name}` of `{}`", pass.name()));
            option.check(ctx, value).map_err(blame)?;
            Ok((option.info().name, value.to_owned()))
        };
        syntax::split(unwrapped(text), char::is_whitespace)?.into_iter().map(parse_one).collect::<Result<_>>().map(Self)
    }

    pub fn get<T: OptionValue>(&self, option: &PassOption<T>) -> Result<T> {
        let OptionInfo { name, default, .. } = option.info;
        let text = self.0.iter().rfind(|(given, _)| *given == name).map_or(default, |(_, value)| value);
        T::from_text(text).map_err(|error| error.about(format_args!("the option `{name}`")))
    }
}

fn unwrapped(value: &str) -> &str {
    let within = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find_map(within).unwrap_or(value)
}
