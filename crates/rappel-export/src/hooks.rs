//! The translation interface: what a dialect registers so that its ops and attributes become LLVM IR.

use std::ops::Range;
use std::sync::Arc;

use rappel_core::prelude::*;

use crate::{Export, ll};

type Convert = dyn Fn(&mut Export) -> Result<()> + Send + Sync;
type Amend = dyn Fn(&mut Export, Amendment) -> Result<()> + Send + Sync;
type ParameterAttribute = dyn Fn(&mut Export, NamedAttr, &mut Vec<ll::Attribute>) -> Result<()> + Send + Sync;

/// Hooks by op kind and by dialect. A later one replaces an earlier one.
#[derive(Clone, Default)]
pub struct Hooks {
    convert: OpTable<Arc<Convert>>,
    amend: Vec<(&'static str, Arc<Amend>)>,
    parameter_attribute: Vec<(&'static str, Arc<ParameterAttribute>)>,
}

/// A dialect's attribute on an op that has just been exported.
#[derive(Clone)]
#[non_exhaustive]
pub struct Amendment {
    /// Its name has the dialect's prefix.
    pub attribute: NamedAttr,
    /// The numbers of the [instructions](ll::Inst) that were made for the op, in [`Export::function`].
    pub instructions: Range<u32>,
}

impl Hooks {
    /// Adds a `fn(&mut Export, SomeOp) -> Result<()>` that converts the op.
    ///
    /// The root module's hook runs after all that the module holds has been exported.
    pub fn add<O, F>(&mut self, hook: F)
    where
        O: Declared<'static>,
        F: Fn(&mut Export, O) -> Result<()>,
        F: for<'a> Fn(&mut Export, O::At<'a>) -> Result<()> + Send + Sync + 'static,
    {
        fn call<'a, V: View<'a>>(hook: impl Fn(&mut Export, V) -> Result<()>, cx: &mut Export<'a>) -> Result<()> {
            hook(cx, cx.op.view())
        }
        self.add_for(O::def(), move |cx| call::<O::At<'_>>(&hook, cx));
    }

    /// Adds a closure that converts [`Export::op`], for hooks that come from a table.
    pub fn add_for(&mut self, def: &'static OpDef, hook: impl Fn(&mut Export) -> Result<()> + Send + Sync + 'static) {
        self.convert.insert(def, Arc::new(hook));
    }

    /// Adds the hook for a dialect's attributes on any op, which runs once that op is converted. The function or the
    /// variable that an op in the module defines can still be changed then. Attributes without a hook are ignored.
    pub fn amend(
        &mut self,
        dialect: &'static str,
        hook: impl Fn(&mut Export, Amendment) -> Result<()> + Send + Sync + 'static,
    ) {
        self.amend.push((dialect, Arc::new(hook)));
    }

    /// Adds the hook for a dialect's attributes on arguments and results, which edits the parameter's list. The list is
    /// reused for other parameters that have the same attributes.
    pub fn parameter_attribute(
        &mut self,
        dialect: &'static str,
        hook: impl Fn(&mut Export, NamedAttr, &mut Vec<ll::Attribute>) -> Result<()> + Send + Sync + 'static,
    ) {
        self.parameter_attribute.push((dialect, Arc::new(hook)));
    }

    /// Whether ops of this kind can be converted.
    #[inline]
    pub fn covers(&self, def: &OpDef) -> bool {
        self.converter(def).is_some()
    }

    #[inline]
    pub(crate) fn converter(&self, def: &OpDef) -> Option<&Convert> {
        self.convert.get(def).map(Arc::as_ref)
    }

    pub(crate) fn amender(&self, attribute_name: &[u8]) -> Option<&Amend> {
        by_prefix(&self.amend, attribute_name)
    }

    pub(crate) fn parameter_converter(&self, attribute_name: &[u8]) -> Option<&ParameterAttribute> {
        by_prefix(&self.parameter_attribute, attribute_name)
    }
}

fn by_prefix<'a, T: ?Sized>(table: &'a [(&'static str, Arc<T>)], name: &[u8]) -> Option<&'a T> {
    let owns = |dialect: &str| name.strip_prefix(dialect.as_bytes()).is_some_and(|rest| rest.starts_with(b"."));
    table.iter().rfind(|entry| owns(entry.0)).map(|entry| &*entry.1)
}
