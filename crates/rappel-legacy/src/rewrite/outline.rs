//! The old text as a tree of statements, each with the ops that it has become.

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_core::text::Excerpts;
use rappel_dialects::llvm;

use super::Transcript;
use super::tokens::Tokens;

/// The whole file, as the statement around all others.
pub const FILE: usize = 0;

/// An op or the definition of an alias. All ranges are of tokens.
#[derive(Default)]
pub struct Statement {
    pub tokens: Range<usize>,
    /// The op's name, which follows those of its results.
    pub head: usize,
    pub location: Range<usize>,
    pub alias: Option<Attr>,
    pub parent: usize,
    pub children: Vec<usize>,
    /// None if it is gone. Any before the last have been made for it.
    pub ops: Vec<Op>,
    pub is_reprinted: bool,
    /// The names of the values that it no longer uses, each with the name of the one that it uses instead.
    pub renames: HashMap<Vec<u8>, Vec<u8>>,
}

/// A part of a statement's own text.
#[derive(Clone, Copy)]
pub enum Part {
    Token(usize),
    Child(usize),
}

pub struct Outline<'a> {
    pub module: &'a Module,
    pub tokens: Tokens<'a>,
    /// In the order of the text.
    pub statements: Vec<Statement>,
    /// What each alias stands for, by its name.
    pub aliases: HashMap<&'a [u8], Attr>,
    /// The ops that have text of their own, which a terminator that was left out has not.
    statement_of: HashMap<Op, usize>,
    /// The values that such ops use.
    used: HashSet<Value>,
}

impl<'a> Outline<'a> {
    pub fn new(ctx: &Context, module: &'a Module, transcript: &Transcript) -> Self {
        let tokens = Tokens::of(module.source.text());
        let statements = vec![Statement { tokens: 0..tokens.count(), ..default() }];
        let (aliases, statement_of, used) = default();
        let mut outline = Self { module, tokens, statements, aliases, statement_of, used };
        for (&start, &(end, location, alias)) in &transcript.statements {
            let [head, location, end] = [start, location, end].map(|offset| outline.tokens.at(offset));
            let first = outline.result_names(head).last().map_or(head, |&(name, _)| name);
            let (index, parent) = (outline.statements.len(), outline.around(first));
            // The alias of a typed pointer no longer differs from any other pointer.
            let is_telling = |value: &Attr| !value.as_type().is_some_and(|ty| llvm::is_pointer(ctx, ty));
            outline.aliases.extend(alias.filter(is_telling).map(|value| (outline.tokens.get(head), value)));
            outline.statements[parent].children.push(index);
            outline.statements.push(Statement {
                tokens: first..end,
                head,
                location: location..end,
                alias,
                parent,
                ..default()
            });
        }
        // The module that is put around a file's ops has no text, but the place of the first.
        let root = module.top.loc(module.op);
        let is_implied =
            root.offset() == Some(0) && root.spelled == Some(ctx.file_location(ctx.name(module.source.name()), 0, 0));
        outline.claim(if is_implied { module.block() } else { Body::ROOT }, FILE);
        outline
    }

    /// The innermost statement that holds a token.
    pub fn around(&self, token: usize) -> usize {
        let mut index = self.statements.partition_point(|statement| statement.tokens.start <= token) - 1;
        while index != FILE && self.statements[index].tokens.end <= token {
            index = self.statements[index].parent;
        }
        index
    }

    pub fn statement_of(&self, op: Op) -> Option<usize> {
        self.statement_of.get(&op).copied()
    }

    /// The tokens that name the results of the op at `head`, from the last to the first, and how many each names.
    fn result_names(&self, head: usize) -> Vec<(usize, usize)> {
        let (tokens, mut names, mut end) = (&self.tokens, Vec::new(), head);
        while end >= 2 && tokens.get(end - 1) == if names.is_empty() { b"=" } else { b"," } {
            let count = str::from_utf8(tokens.get(end - 2)).ok().and_then(|digits| digits.parse().ok());
            end = end.saturating_sub(if count.is_some() { 4 } else { 2 });
            names.push((end, count.unwrap_or(1)));
        }
        names
    }

    /// Gives each op within `block` to the statement at its place. Gives the statements of those directly in it.
    fn claim(&mut self, block: Block, owner: usize) -> Vec<usize> {
        let (body, mut claimed) = (&self.module.top, Vec::new());
        for op in body.ops(block) {
            let index = body.loc(op).offset().map_or(owner, |offset| self.around(self.tokens.at(offset)));
            if index != owner {
                self.statement_of.insert(op, index);
                self.statements[index].ops.push(op);
                self.used.extend(body.operands(op));
                claimed.push(index);
            }
            let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
            let mut inner: Vec<_> = blocks.flat_map(|block| self.claim(block, index)).collect();
            inner.dedup();
            if index != owner && !body.regions(op).is_empty() {
                let written =
                    self.statements[index].children.iter().filter(|&&child| !self.statements[child].ops.is_empty());
                self.statements[index].is_reprinted |= !written.eq(&inner);
            }
        }
        claimed
    }

    /// A statement's tokens, with each statement within as one part.
    pub fn parts(&self, index: usize) -> Vec<Part> {
        let Statement { tokens, children, .. } = &self.statements[index];
        let (mut parts, mut next) = (Vec::new(), tokens.start);
        for &child in children {
            let inner = &self.statements[child].tokens;
            parts.extend((next..inner.start).map(Part::Token).chain([Part::Child(child)]));
            next = inner.end;
        }
        parts.extend((next..tokens.end).map(Part::Token));
        parts
    }

    pub fn own_tokens(&self, index: usize) -> impl Iterator<Item = &'a [u8]> {
        self.parts(index).into_iter().filter_map(|part| match part {
            Part::Token(token) => Some(self.tokens.get(token)),
            Part::Child(_) => None,
        })
    }

    /// Whether the op's results need names, if its statement gives them none.
    pub fn has_used_results(&self, op: Op) -> bool {
        self.module.top.results(op).any(|result| self.used.contains(&result))
    }

    /// A printer that knows the text's names. Marks each statement whose names no longer say what it does.
    pub fn printer(&mut self, ctx: &'a Context, transcript: &Transcript) -> Excerpts<'a> {
        let (body, mut fresh) = (&self.module.top, FreshNames::among(&self.tokens));
        let mut printer = Excerpts::new(ctx, body, fresh.like('^', "entry"));
        transcript.labels.iter().for_each(|(name, block)| printer.name_block(*block, name.clone()));
        transcript.distinct.iter().for_each(|&(number, attr)| printer.number_distinct(attr, number));

        let mut written: HashMap<Value, Vec<u8>> = default();
        let mut name = |first: Value, count: usize, token: &'a [u8]| {
            printer.name_values(first, count, String::from_utf8_lossy(&token[1..]).into());
            written.extend((0..count).map(|place| (Value::from_index(first.index() + place), token.to_vec())));
        };
        for index in 0..self.statements.len() {
            let Some(&op) = self.statements[index].ops.last() else { continue };
            let (names, mut end) = (self.result_names(self.statements[index].head), body.results(op).len());
            if names.iter().map(|(_, count)| count).sum::<usize>() != end {
                self.statements[index].is_reprinted |= !names.is_empty() || self.has_used_results(op);
                continue;
            }
            for (token, count) in names {
                end -= count;
                name(body.result(op, end), count, self.tokens.get(token));
            }
        }
        let mut values = Vec::new();
        body.walk(Body::ROOT, &mut |op| {
            values.extend(body.results(op));
            for block in body.regions(op).iter().flat_map(|&region| body.blocks(region)) {
                values.extend(body.arguments(block));
                for (&argument, loc) in body.arguments(block).iter().zip(body.argument_locs(block)) {
                    let token = loc.offset().map(|offset| self.tokens.get(self.tokens.at(offset)));
                    token.filter(|token| token.starts_with(b"%")).inspect(|token| name(argument, 1, token));
                }
            }
        });
        for value in values {
            written.entry(value).or_insert_with(|| {
                let stem = body.defining_op(value).and_then(|op| body.def(op).result_name?(body.op(ctx, op), 0));
                let name = fresh.like('%', stem.as_deref().unwrap_or("t"));
                printer.name_values(value, 1, name.clone());
                format!("%{name}").into()
            });
        }
        (0..self.statements.len()).for_each(|index| self.follow_operands(index, &written));
        printer
    }

    /// Where a statement names a value that it no longer uses, takes the operand in that position. The text is checked later.
    fn follow_operands(&mut self, index: usize, names: &HashMap<Value, Vec<u8>>) {
        let (body, Some(&op)) = (&self.module.top, self.statements[index].ops.last()) else { return };
        let name_of = |value: Value| names.get(&value).map(Vec::as_slice);
        let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
        let arguments = blocks.flat_map(|block| body.arguments(block)).copied();
        let defined: HashSet<_> = body.results(op).chain(arguments).filter_map(name_of).collect();
        let written: Vec<_> =
            self.own_tokens(index).filter(|token| token[0] == b'%' && !defined.contains(token)).collect();
        let operands: Vec<_> = body.operands(op).iter().copied().filter_map(name_of).collect();
        let needed: HashSet<_> = operands.iter().copied().collect();
        if needed == written.iter().copied().collect() {
            return;
        }
        let statement = &mut self.statements[index];
        statement.is_reprinted |= written.len() != operands.len();
        let changes = written.into_iter().zip(operands).filter(|(old, _)| !needed.contains(old));
        statement.renames = changes.map(|(old, new)| (old.into(), new.into())).collect();
    }
}

/// Names that the text does not have.
struct FreshNames {
    taken: HashSet<Vec<u8>>,
    counts: HashMap<String, usize>,
}

impl FreshNames {
    fn among(tokens: &Tokens) -> Self {
        let names = (0..tokens.count()).map(|index| tokens.get(index)).filter(|token| matches!(token[0], b'%' | b'^'));
        Self { taken: names.map(<[u8]>::to_vec).collect(), counts: default() }
    }

    fn like(&mut self, sigil: char, stem: &str) -> String {
        let count = self.counts.entry(stem.into()).or_default();
        loop {
            let name = if *count == 0 { stem.into() } else { format!("{stem}_{count}") };
            *count += 1;
            if self.taken.insert(format!("{sigil}{name}").into_bytes()) {
                return name;
            }
        }
    }
}
