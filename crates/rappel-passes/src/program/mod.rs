//! The functions of one symbol table, each in a body of its own, and who calls whom.
//!
//! This is what the passes that look across functions work on. They change only functions: whatever else the table
//! holds stays as it is, and may use in any way the functions that it names.

pub(crate) mod linkage;
mod order;
mod signature;

use std::sync::Mutex;

use rappel_core::prelude::*;
use rayon::prelude::*;

pub(crate) use self::signature::{Signature, exits, has_unknown_exit, signature};
use crate::facts::{for_each_reference, stands_alone};

pub(crate) struct Program<'a> {
    pub ctx: &'a Context,
    /// The functions are only stubs there.
    pub module: &'a Module,
    pub functions: Vec<Function>,
    pub by_name: HashMap<Name, usize>,
    /// The names that come after a `::` in some reference.
    reached_within: HashSet<Name>,
}

/// A function that has a body. Its links are as [`Program::link`] last found them.
#[derive(Default)]
pub(crate) struct Function {
    pub body: Body,
    pub op: Op,
    /// Whether something other than the program's functions may use it.
    pub is_exposed: bool,
    /// Whether a function names it other than in a plain call.
    pub is_mentioned: bool,
    pub callers: Vec<(usize, Op)>,
    pub links: Links,
    /// Set by a pass, to leave it out of the module.
    pub is_removed: bool,
}

#[derive(Default)]
pub(crate) struct Links {
    /// Its calls of the program's functions, whose arguments and results are just those of the callee.
    pub calls: Vec<(Op, usize)>,
    /// The functions that it names in any other way.
    pub mentions: Vec<usize>,
    /// The number of ops that it holds.
    pub size: usize,
    reached_within: Vec<Name>,
}

/// Runs `work` on the functions of the module, and then on those of each table within it.
pub(crate) fn for_each_table(ctx: &Context, module: &mut Module, work: &(dyn Fn(&mut Program) + Sync)) -> Result<()> {
    visit_table(ctx, module, &HashSet::new(), work)
}

/// `reached` has the names that references from outside may end in.
fn visit_table(
    ctx: &Context,
    module: &mut Module,
    reached: &HashSet<Name>,
    work: &(dyn Fn(&mut Program) + Sync),
) -> Result<()> {
    module.parse_functions(ctx)?;
    let (items, others): (Vec<_>, Vec<_>) =
        module.items().into_iter().partition(|&item| is_definition(module.top.op(ctx, item)));
    let bodies: Vec<_> = items.iter().map(|&item| module.take(ctx, item)).collect::<Result<_>>()?;
    let mut program = Program::new(ctx, module, bodies, &others, reached);
    work(&mut program);
    let Program { functions, mut reached_within, .. } = program;
    for (item, function) in items.into_iter().zip(functions) {
        if function.is_removed { module.top.unlink(item) } else { module.replace(item, function.body) }
    }

    reached_within.extend(reached);
    let holds_functions = |table: OpRef| {
        let is_table = table.has(Trait::SymbolTable) && stands_alone(table) && table.regions().len() == 1;
        is_table && table.children().any(|inner| is_definition(inner) || inner.has(Trait::SymbolTable))
    };
    let visit_nested = |item| {
        let mut nested = module.extract(module.top.op(ctx, item));
        visit_table(ctx, &mut nested, &reached_within, work)?;
        nested.attach_all(ctx).map(|()| (item, nested.top))
    };
    let tables: Vec<_> = others.into_iter().filter(|&item| holds_functions(module.top.op(ctx, item))).collect();
    let done: Vec<_> = tables.into_par_iter().map(visit_nested).collect::<Result<_>>()?;
    done.into_iter().for_each(|(item, body)| module.replace(item, body));
    Ok(())
}

fn is_definition(op: OpRef) -> bool {
    op.has(Trait::Function) && stands_alone(op) && matches!(op.regions(), &[only] if op.body.entry(only).is_some())
}

impl<'a> Program<'a> {
    fn new(ctx: &'a Context, module: &'a Module, bodies: Vec<Body>, others: &[Op], reached: &HashSet<Name>) -> Self {
        let (mut named, mut reached_within, mut seen) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut note = |op: OpRef| {
            for_each_reference(op, &mut |attr| seen.insert(attr), &mut |root, nested| {
                named.insert(root);
                reached_within.extend(nested);
            })
        };
        note(module.root(ctx));
        for item in others.iter().map(|&item| module.top.op(ctx, item)) {
            note(item);
            for &region in item.regions().iter().filter(|_| !item.has(Trait::SymbolTable)) {
                item.body.blocks(region).for_each(|block| item.body.walk(block, &mut |op| note(item.at(op))));
            }
        }
        let (mut by_name, mut functions) = (HashMap::new(), Vec::with_capacity(bodies.len()));
        for (index, body) in bodies.into_iter().enumerate() {
            let op = body.op(ctx, body.first_op(Body::ROOT).expect("a body holds its function"));
            let name = op.symbol_name();
            by_name.extend(name.map(|name| (name, index)));
            let is_named = name.is_none_or(|name| named.contains(&name) || reached.contains(&name));
            functions.push(Function { is_exposed: is_named || !linkage::is_hidden(op), op: op.id, body, ..default() });
        }
        Self { ctx, module, functions, by_name, reached_within }
    }

    /// Finds the calls and the other references in the functions as they are now.
    pub fn link(&mut self) {
        let signatures: Vec<_> = self.functions.par_iter().map(|function| signature(function.at(self.ctx))).collect();
        let links_of = |function: &Function| {
            let mut scan = Scan { program: self, signatures: &signatures, links: default(), seen: default() };
            scan.op(function.at(self.ctx), true);
            scan.links
        };
        let all: Vec<_> = self.functions.par_iter().map(links_of).collect();
        for function in &mut self.functions {
            (function.is_mentioned, function.callers) = default();
        }
        for (index, links) in all.into_iter().enumerate() {
            links.calls.iter().for_each(|&(call, callee)| self.functions[callee].callers.push((index, call)));
            links.mentions.iter().for_each(|&other| self.functions[other].is_mentioned = true);
            self.reached_within.extend(&links.reached_within);
            self.functions[index].links = links;
        }
    }

    /// Solves a problem across functions, in rounds. `step` is run on each function's state, in parallel, first with
    /// no messages, and then whenever the last round has sent it some. So threads have no say in the result.
    pub fn exchange<S: Send, M: Send>(
        &self,
        start: impl Fn(usize) -> S + Sync + Send,
        step: impl Fn(&mut S, Vec<M>) -> Vec<(usize, M)> + Sync,
    ) -> Vec<S> {
        let begin = |index| {
            let mut state = start(index);
            let sent = step(&mut state, Vec::new());
            (Mutex::new(state), sent)
        };
        let (states, mut sent): (Vec<_>, Vec<_>) = (0..self.functions.len()).into_par_iter().map(begin).unzip();
        let mut inboxes: Vec<Vec<M>> = states.iter().map(|_| Vec::new()).collect();
        while !sent.is_empty() {
            let mut woken = Vec::new();
            for (to, message) in sent.into_iter().flatten() {
                woken.extend(inboxes[to].is_empty().then_some(to));
                inboxes[to].push(message);
            }
            let round: Vec<_> = woken.into_iter().map(|to| (to, std::mem::take(&mut inboxes[to]))).collect();
            sent = round.into_par_iter().map(|(to, inbox)| step(&mut states[to].lock().unwrap(), inbox)).collect();
        }
        states.into_iter().map(|state| state.into_inner().unwrap()).collect()
    }
}

impl Function {
    pub fn at<'a>(&'a self, ctx: &'a Context) -> OpRef<'a> {
        self.body.op(ctx, self.op)
    }

    pub fn entry(&self) -> Block {
        self.body.entry(self.body.regions(self.op)[0]).expect("it is a definition")
    }

    /// Whether its callers are all that can run it.
    pub fn is_closed(&self) -> bool {
        !self.is_exposed && !self.is_mentioned
    }

    /// The functions that it calls or names.
    pub fn references(&self) -> impl Iterator<Item = usize> + '_ {
        self.links.calls.iter().map(|&(_, callee)| callee).chain(self.links.mentions.iter().copied())
    }
}

/// The name of the function that an op calls, if that is in the op's own table.
pub(crate) fn callee_name(op: OpRef) -> Option<Name> {
    let (Callee::Symbol(symbol), _) = op.callee()? else { return None };
    symbol.as_flat_symbol(op.ctx)
}

/// Whether a name in the op's regions surely means what it does beside the op.
pub(crate) fn shares_symbols(op: OpRef) -> bool {
    op.is_registered() && !op.has(Trait::SymbolTable)
}

struct Scan<'s> {
    program: &'s Program<'s>,
    signatures: &'s [Option<Signature>],
    links: Links,
    seen: HashSet<Attr>,
}

impl Scan<'_> {
    fn op(&mut self, op: OpRef, is_in_table: bool) {
        let Self { program, signatures, links, seen } = self;
        let suits = |&callee: &usize| is_in_table && signatures[callee].as_ref().is_some_and(|all| all.suits(op));
        let mut callee = callee_name(op).and_then(|name| program.by_name.get(&name).copied()).filter(suits);
        links.calls.extend(callee.map(|callee| (op.id, callee)));
        for_each_reference(op, &mut |attr| seen.insert(attr), &mut |root, nested| {
            let named = program.by_name.get(&root).copied();
            if callee.take_if(|callee| Some(*callee) == named).is_none() {
                links.mentions.extend(named);
            }
            links.reached_within.extend(nested);
        });
        if !op.regions().is_empty() {
            let is_in_table = is_in_table && shares_symbols(op);
            for inner in op.children() {
                self.links.size += 1;
                self.op(inner, is_in_table);
            }
        }
    }
}
