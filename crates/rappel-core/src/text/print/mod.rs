//! A printer whose output is `mlir-opt`'s, byte for byte.
//!
//! Aliases and distinct attributes are numbered over the whole file. So each function is printed, in parallel,
//! to a [`Fragment`] with holes, which are filled once all are done.

mod affine;
mod aliases;
mod attributes;
mod excerpts;
mod file;
mod names;
mod ops;
mod types;

use std::fmt;
use std::mem::replace;

pub use excerpts::{Excerpt, Excerpts};
pub use file::{Shared, print_module};
pub use ops::RegionStyle;

use crate::ir::{Attr, Context, Name, Op, OpRef, Resource, Type};
use crate::limits;
use crate::source::Source;

/// How a module is printed. The default is what `mlir-opt` does with no flags.
#[derive(Clone, Copy, Default)]
pub struct PrintOptions {
    /// Every op in the generic form.
    pub generic: bool,
    /// The `loc(…)` of each op and argument. One that was parsed without any gets its place in that text.
    pub locations: bool,
    /// Locations as people read them, such as `a.py:1:2`. That cannot be parsed.
    pub pretty_locations: bool,
    /// The module op alone, with no resources and no aliases: everything is spelled where it is used.
    pub local_scope: bool,
    /// Constants with more elements than this are left out.
    pub elide_elements_above: Option<u64>,
}

/// What hand-written syntax prints with. Its methods can be chained.
pub struct Printer<'a> {
    /// Where types and attributes are read.
    pub ctx: &'a Context,
    /// The types that are identified by name and being printed now, for those that refer to themselves.
    pub open_types: Vec<Type>,
    options: PrintOptions,
    out: Fragment,
    /// Types and attributes stop printing past this length.
    limit: usize,
    /// How many types and attributes enclose the position.
    depth: u32,
    indent: usize,
    op: Option<OpRef<'a>>,
    source: Option<&'a Source>,
    module: Option<&'a crate::ir::Module>,
    names: names::Names,
    default_dialect: &'static str,
    /// Only for [`Excerpts`].
    given: Option<Box<excerpts::Given>>,
}

#[derive(Default)]
struct Fragment {
    text: Vec<u8>,
    holes: Vec<(usize, Hole)>,
    /// The uses of aliases in the order in which MLIR numbers them, which is not quite that of the text.
    visits: Vec<Visit>,
}

impl Fragment {
    /// Each stretch of text, and the hole after it. The last has none.
    fn pieces(&self) -> impl Iterator<Item = (&[u8], Option<Hole>)> {
        let holes = self.holes.iter().map(|&(position, hole)| (position, Some(hole)));
        let mut start = 0;
        holes.chain([(self.text.len(), None)]).map(move |(end, hole)| (&self.text[replace(&mut start, end)..end], hole))
    }
}

/// A type goes as the attribute that holds it.
#[derive(Clone, Copy)]
enum Hole {
    Alias(Attr),
    DistinctNumber(Attr),
    ResourceKey(Resource),
    Function(Op),
}

#[derive(Clone, Copy)]
enum Visit {
    /// An op's own location is `deferrable`: its alias may be defined after the module.
    Alias {
        attr: Attr,
        depth: u32,
        deferrable: bool,
    },
    Function(Op),
}

impl<'a> Printer<'a> {
    fn new(ctx: &'a Context, options: PrintOptions) -> Self {
        Self {
            ctx,
            open_types: Vec::new(),
            options,
            out: Fragment::default(),
            limit: usize::MAX,
            depth: 0,
            indent: 0,
            op: None,
            source: None,
            module: None,
            names: names::Names::default(),
            default_dialect: "builtin",
            given: None,
        }
    }

    /// This text, as it is.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// These bytes, as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.text.extend_from_slice(bytes);
        self
    }

    /// An integer of any of Rust's types.
    #[inline]
    pub fn int(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }

    /// A string literal.
    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        self.text("\"");
        for run in text.split_inclusive(|byte| !matches!(byte, b' '..=b'~') || matches!(byte, b'"' | b'\\')) {
            match run {
                [plain @ .., b'\\'] => self.bytes(plain).text("\\\\"),
                [plain @ .., last @ (b'"' | ..b' ' | 0x7F..)] => {
                    self.bytes(plain).text("\\").text(&const_hex::encode_upper([*last]))
                }
                plain => self.bytes(plain),
            };
        }
        self.text("\"")
    }

    /// A word, in quotes unless it can do without.
    pub fn word_or_string(&mut self, text: &[u8]) -> &mut Self {
        if super::is_bare_identifier(text) { self.bytes(text) } else { self.string(text) }
    }

    /// `@name`
    pub fn symbol_name(&mut self, name: Name) -> &mut Self {
        let ctx = self.ctx;
        self.text("@").word_or_string(name.bytes(ctx))
    }

    /// Items with commas between.
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
        self
    }

    /// Starts a line, at the current indentation.
    pub fn newline(&mut self) -> &mut Self {
        self.out.text.push(b'\n');
        self.out.text.resize(self.out.text.len() + self.indent, b' ');
        self
    }

    /// Lines that `print` starts are indented one step further.
    pub fn indented(&mut self, print: impl FnOnce(&mut Self)) -> &mut Self {
        self.indent += 2;
        print(self);
        self.indent -= 2;
        self
    }

    fn hole(&mut self, hole: Hole) -> &mut Self {
        self.out.holes.push((self.out.text.len(), hole));
        self
    }
}

/// A type or an attribute as a message quotes it: spelled out, and cut short if it is long.
pub struct Shown<'a>(&'a Context, Attr);

impl Context {
    /// A type or an attribute for a message, cut short if it is long.
    pub fn show(&self, type_or_attr: impl Into<Attr>) -> Shown<'_> {
        Shown(self, type_or_attr.into())
    }

    /// A type or an attribute in full, without aliases.
    pub fn spell(&self, type_or_attr: impl Into<Attr>) -> String {
        Shown(self, type_or_attr.into()).spelled(usize::MAX)
    }
}

impl Shown<'_> {
    fn spelled(&self, limit: usize) -> String {
        let elide_elements_above = (limit != usize::MAX).then_some(limit as u64);
        let mut p =
            Printer::new(self.0, PrintOptions { local_scope: true, elide_elements_above, ..PrintOptions::default() });
        p.limit = limit;
        p.attr(self.1);
        let mut text = file::fill_alone(self.0, &p.out);
        let is_cut = text.len() > limit;
        text.truncate(limit);
        String::from_utf8_lossy(&text).into_owned() + if is_cut { "…" } else { "" }
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelled(limits::QUOTED_LENGTH))
    }
}
