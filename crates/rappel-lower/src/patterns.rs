//! The table of lowering patterns and type conversions.

use std::sync::Arc;

use rappel_core::prelude::*;

use crate::Lowering;

/// What a pattern did with its op.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Outcome {
    /// The op is gone, and its results have their new values.
    Replaced,
    /// The pattern built nothing, and the next one is tried.
    Declined,
}

pub(crate) type Pattern = dyn Fn(&mut Lowering, Parts) -> Result<Outcome> + Send + Sync;

/// Gives the types that stand for a type, or `None` if it is not the rule's business. They are converted in turn.
pub(crate) type TypeRule = dyn Fn(&Context, Type) -> Option<Vec<Type>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Entry {
    group: &'static str,
    def: &'static OpDef,
    pub pattern: Arc<Pattern>,
    /// See [`Patterns::finish_with`].
    pub finishes: bool,
}

/// Patterns by op kind. Of several for one kind, the one added last is tried first.
#[derive(Clone, Default)]
pub struct Patterns {
    by_op: OpTable<Vec<Entry>>,
    group: Option<&'static str>,
    pub(crate) type_rules: Vec<Arc<TypeRule>>,
    pub(crate) space_rules: Vec<fn(&Context, Attr) -> Option<u32>>,
    pub(crate) finishers: Option<Box<Patterns>>,
}

impl Patterns {
    /// Adds a `fn(&mut Lowering, SomeOp) -> Result<Outcome>`.
    pub fn add<O, F>(&mut self, pattern: F)
    where
        O: Declared<'static>,
        F: Fn(&mut Lowering, O) -> Result<Outcome>,
        F: for<'a> Fn(&mut Lowering, O::At<'a>) -> Result<Outcome> + Send + Sync + 'static,
    {
        self.add_for::<O, F>(&[O::def()], pattern);
    }

    /// Adds one pattern for ops that were declared together. It takes the struct of any of them, or `()`.
    pub fn add_for<V, F>(&mut self, defs: &[&'static OpDef], pattern: F)
    where
        V: View<'static>,
        F: Fn(&mut Lowering, V) -> Result<Outcome>,
        F: for<'a> Fn(&mut Lowering, V::At<'a>) -> Result<Outcome> + Send + Sync + 'static,
    {
        fn call<'a, V: View<'a>>(
            pattern: impl Fn(&mut Lowering, V) -> Result<Outcome>,
            cx: &mut Lowering,
            parts: Parts<'a>,
        ) -> Result<Outcome> {
            pattern(cx, parts.view())
        }
        let shared: Arc<Pattern> = Arc::new(move |cx, parts| call::<V::At<'_>>(&pattern, cx, parts));
        defs.iter().for_each(|def| self.insert(def, shared.clone()));
    }

    /// Adds a closure that takes the op's parts as they are, for patterns that come from a table.
    pub fn add_untyped(
        &mut self,
        def: &'static OpDef,
        pattern: impl Fn(&mut Lowering, Parts) -> Result<Outcome> + Send + Sync + 'static,
    ) {
        self.insert(def, Arc::new(pattern));
    }

    /// Says why these ops have no lowering. That is an error when compiling, and a conversion pass leaves them.
    pub fn refuse(&mut self, defs: &[&'static OpDef], reason: &'static str) {
        for def in defs {
            self.add_untyped(def, move |cx, _| cx.refuse(reason));
        }
    }

    /// Makes a type stand for one other, or for several. Signatures, calls, branches and returns then follow.
    pub fn add_type_conversion(&mut self, rule: impl Fn(&Context, Type) -> Option<Vec<Type>> + Send + Sync + 'static) {
        self.type_rules.push(Arc::new(rule));
    }

    /// Gives the number of the address space for a memref's memory space, or `None` if it is not the rule's business.
    pub fn add_memory_space(&mut self, rule: fn(&Context, Attr) -> Option<u32>) {
        self.space_rules.push(rule);
    }

    /// Puts the patterns that `register` adds in a group. Otherwise a pattern's group is its op's dialect.
    pub fn in_group(&mut self, group: &'static str, register: impl FnOnce(&mut Self)) {
        let outer = self.group.replace(group);
        register(self);
        self.group = outer;
    }

    /// Keeps the patterns whose group and op pass the test.
    pub(crate) fn retain(&mut self, keep: impl Fn(&str, &'static OpDef) -> bool) {
        self.by_op.values_mut().for_each(|entries| entries.retain(|entry| keep(entry.group, entry.def)));
    }

    /// Lets `finishers` lower the ops that some patterns build, though the source's own ops of those kinds are left.
    /// So a pass that converts one dialect to llvm leaves no ops of a third behind.
    pub(crate) fn finish_with(&mut self, finishers: Self, finishes: impl Fn(&str, &'static OpDef) -> bool) {
        self.by_op.values_mut().flatten().for_each(|entry| entry.finishes = finishes(entry.group, entry.def));
        self.finishers = Some(Box::new(finishers));
    }

    /// Whether there is a pattern for ops of this kind.
    #[inline]
    pub fn covers(&self, def: &OpDef) -> bool {
        !self.of(def).is_empty()
    }

    #[inline]
    pub(crate) fn of(&self, def: &OpDef) -> &[Entry] {
        self.by_op.list(def)
    }

    fn insert(&mut self, def: &'static OpDef, pattern: Arc<Pattern>) {
        self.by_op.entry(def).push(Entry { group: self.group.unwrap_or(def.dialect()), def, pattern, finishes: false });
    }
}
