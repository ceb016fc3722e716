//! The syntax that function-like ops share: `@name(%a: type {attrs}, ...) -> (type {attrs})`.

use smallvec::SmallVec;

use super::{Argument, Parser, Printer, RegionStyle, Use};
use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::{Attr, Context, Region, Type, Types};

/// A function's signature, as [`Parser::signature`] reads it.
#[derive(Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Signature<'a> {
    pub arguments: SmallVec<[Argument<'a>; 4]>,
    pub results: Types,
    /// Whether `...` ends the arguments.
    pub is_variadic: bool,
    /// One dictionary for each argument, unless all are empty.
    pub arg_attrs: Option<Attr>,
    /// One dictionary for each result, unless all are empty.
    pub res_attrs: Option<Attr>,
}

impl Signature<'_> {
    /// The types of the arguments.
    pub fn inputs(&self) -> Types {
        self.arguments.iter().map(|argument| argument.ty).collect()
    }
}

impl Context {
    /// The value of `arg_attrs` or `res_attrs`, which is absent if no parameter has an attribute.
    pub fn parameter_attrs(&self, dictionaries: impl Iterator<Item = Option<Attr>> + Clone) -> Option<Attr> {
        dictionaries
            .clone()
            .flatten()
            .find(|attrs| attrs.as_dictionary(self).is_some_and(|entries| !entries.is_empty()))?;
        let empty = self.dictionary(&mut []);
        Some(self.array(&dictionaries.map(|attrs| attrs.unwrap_or(empty)).collect::<SmallVec<[_; 8]>>()))
    }

    /// The dictionary of one parameter within `arg_attrs` or `res_attrs`, unless it is empty.
    pub fn attrs_of_parameter(&self, all: Option<Attr>, index: usize) -> Option<Attr> {
        let attrs = *all?.as_array(self)?.get(index)?;
        attrs.as_dictionary(self).filter(|entries| !entries.is_empty()).map(|_| attrs)
    }
}

impl<'a> Parser<'a> {
    /// `(arguments) -> results`. The arguments either all have names or none has.
    pub fn signature(&mut self, allows_variadic: bool) -> Result<Signature<'a>> {
        let mut signature = Signature::default();
        self.delimited("(", ")", |p| {
            let (loc, is_named) = (p.loc(), p.at("%"));
            ensure!(!signature.is_variadic, at loc, "`...` must come last");
            if allows_variadic && p.eat("...") {
                signature.is_variadic = true;
                return Ok(());
            }
            let agrees = signature.arguments.last().is_none_or(|last| last.name.name.is_empty() != is_named);
            ensure!(agrees, at loc, "either every argument has a name, or none has");
            signature.arguments.push(if is_named { p.argument(true)? } else { p.nameless_argument()? });
            Ok(())
        })?;
        signature.arg_attrs = self.ctx.parameter_attrs(signature.arguments.iter().map(|argument| argument.attrs));
        if self.eat("->") {
            if self.at("(") {
                let results: SmallVec<[Argument; 2]> = self.list("(", ")", Self::nameless_argument)?;
                signature.results = results.iter().map(|result| result.ty).collect();
                signature.res_attrs = self.ctx.parameter_attrs(results.iter().map(|result| result.attrs));
            } else {
                signature.results.push(self.ty()?);
            }
        }
        Ok(signature)
    }

    fn nameless_argument(&mut self) -> Result<Argument<'a>> {
        let (name, ty) = (Use { name: b"", number: 0, loc: self.loc() }, self.ty()?);
        let attrs = if self.at("{") { Some(self.attr()?) } else { None };
        Ok(Argument { name, ty, attrs, location: self.trailing_location()? })
    }
}

/// A signature to print.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct PrintedSignature<'a> {
    /// The types of the arguments.
    pub inputs: &'a [Type],
    pub results: &'a [Type],
    pub is_variadic: bool,
    pub arg_attrs: Option<Attr>,
    pub res_attrs: Option<Attr>,
    /// If it has a block, that block's arguments give the names.
    pub body: Option<Region>,
    /// Whether no results are spelled `-> ()`, as in a call.
    pub shows_empty_results: bool,
}

impl Printer<'_> {
    /// Prints what [`Parser::signature`] reads.
    pub fn signature(&mut self, signature: PrintedSignature) -> &mut Self {
        let PrintedSignature { inputs, results, arg_attrs, res_attrs, .. } = signature;
        let (ctx, entry) = (self.ctx, signature.body.and_then(|region| self.op().body.entry(region)));
        let typed = |p: &mut Self, ty, attrs: Option<Attr>| {
            p.ty(ty);
            attrs.inspect(|&attrs| _ = p.text(" ").attr(attrs));
        };
        self.text("(").separated(inputs.iter().enumerate(), |p, (index, &ty)| match entry {
            Some(entry) => _ = p.argument(entry, index, ctx.attrs_of_parameter(arg_attrs, index)),
            None => typed(p, ty, ctx.attrs_of_parameter(arg_attrs, index)),
        });
        if signature.is_variadic {
            self.text(if inputs.is_empty() { "..." } else { ", ..." });
        }
        self.text(")");
        match results {
            [] if !signature.shows_empty_results => self,
            &[only] if only.as_function(ctx).is_none() && ctx.attrs_of_parameter(res_attrs, 0).is_none() => {
                self.text(" -> ").ty(only)
            }
            _ => self
                .text(" -> (")
                .separated(results.iter().enumerate(), |p, (index, &ty)| {
                    typed(p, ty, ctx.attrs_of_parameter(res_attrs, index))
                })
                .text(")"),
        }
    }

    /// A space and the body, unless the function is only declared.
    pub fn function_body(&mut self, body: Region) -> &mut Self {
        if self.op().body.entry(body).is_some() {
            self.text(" ").region(body, RegionStyle { entry_arguments: false, ..RegionStyle::FULL });
        }
        self
    }
}
