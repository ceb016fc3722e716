//! Access groups, alias scopes and loop options, which were once ops and symbols.

use rappel_core::prelude::*;
use rappel_dialects::llvm::metadata::loops::{LoopAnnotation, LoopInterleave, LoopLicm, LoopPipeline, LoopUnroll};
use rappel_dialects::llvm::metadata::{AccessGroup, AliasScope, AliasScopeDomain};

use crate::reader::Reader;

impl Reader {
    /// Makes an attribute of each symbol within an `llvm.metadata` op.
    pub fn define_metadata(&self, holder: OpRef) -> Result<()> {
        let (ctx, root) = (holder.ctx, holder.symbol_name().unwrap_or_default());
        let mut known = self.metadata.borrow_mut();
        let reference = |name| ctx.attr(AttrKind::SymbolRef { root, nested: &[name] });
        let (scopes, others): (Vec<_>, _) = holder.children().partition(|op| op.name() == "llvm.alias_scope");
        for op in others.into_iter().chain(scopes) {
            let (id, description) = (ctx.distinct(Attr::UNIT), op.attr("description").and_then(Attr::as_string));
            let attr = match &*op.name() {
                "llvm.access_group" => AccessGroup { id }.intern(ctx),
                "llvm.alias_scope_domain" => AliasScopeDomain { id, description }.intern(ctx),
                "llvm.alias_scope" => {
                    let domain =
                        op.attr("domain").and_then(|domain| known.get(&reference(domain.as_flat_symbol(ctx)?)));
                    let Some(&domain) = domain.filter(|domain| domain.is::<AliasScopeDomain>(ctx)) else {
                        return Err(op.error("`domain` must name an `llvm.alias_scope_domain` beside this op"));
                    };
                    AliasScope { id, domain, description }.intern(ctx)
                }
                "llvm.return" => continue,
                _ => return Err(op.error("this op cannot be within `llvm.metadata`")),
            };
            known.insert(reference(op.symbol_name().unwrap_or_default()), attr);
        }
        Ok(())
    }

    /// Replaces the symbols in a list. They may be defined further on, so a first reading leaves them out.
    pub fn resolve_metadata(&self, ctx: &Context, list: Attr) -> Result<Attr> {
        let Some(items) = list.as_array(ctx) else { return Ok(list) };
        let (known, mut resolved) = (self.metadata.borrow(), Vec::new());
        for &item in items {
            match known.get(&item) {
                _ if !matches!(item.kind(ctx), AttrKind::SymbolRef { .. }) => resolved.push(item),
                _ if !self.knows_the_file => self.must_read_again.set(true),
                Some(&attr) => resolved.push(attr),
                None => bail!("`{}` is not defined in any `llvm.metadata`", ctx.show(item)),
            }
        }
        Ok(ctx.array(&resolved))
    }
}

/// What follows `#llvm.loopopts`, as a loop annotation.
pub fn loop_options(p: &mut Parser) -> Result<Attr> {
    let (ctx, mut annotation, mut pipeline) = (p.ctx, LoopAnnotation::default(), None::<LoopPipeline>);
    p.delimited("<", ">", |p| {
        let (loc, option) = (p.loc(), p.word()?);
        p.expect("=")?;
        let value = p.attr_of_type(Type::I32)?;
        match (option, value.as_bool()) {
            (b"disable_unroll", disable @ Some(_)) => {
                annotation.unroll = Some(LoopUnroll { disable, ..default() }.intern(ctx));
            }
            (b"disable_licm", disable @ Some(_)) => {
                annotation.licm = Some(LoopLicm { disable, ..default() }.intern(ctx))
            }
            (b"disable_pipeline", disable @ Some(_)) => pipeline.get_or_insert_default().disable = disable,
            (b"interleave_count", None) if value.is_integer(ctx) => {
                annotation.interleave = Some(LoopInterleave { count: value }.intern(ctx));
            }
            (b"pipeline_initiation_interval", None) if value.is_integer(ctx) => {
                pipeline.get_or_insert_default().initiation_interval = Some(value);
            }
            _ => bail!(at loc, "there is no loop option `{}` that takes this value", option.escape_ascii()),
        }
        Ok(())
    })?;
    Ok(LoopAnnotation { pipeline: pipeline.map(|pipeline| pipeline.intern(ctx)), ..annotation }.intern(ctx))
}

/// What `{parallel_access = […], options = …}` says.
pub fn loop_annotation(ctx: &Context, dictionary: Attr) -> Result<Attr> {
    let options = dictionary.entry(ctx, "options").map_or(Some(default()), |options| options.get(ctx));
    let Some(options) = options else { bail!("a loop's `options` must be `#llvm.loopopts<…>`") };
    let groups = dictionary.entry(ctx, "parallel_access").map_or(Some(&[][..]), |groups| groups.as_array(ctx));
    let Some(parallel_accesses) = groups.filter(|groups| groups.iter().all(|group| group.is::<AccessGroup>(ctx)))
    else {
        bail!("`parallel_access` must be a list of access groups")
    };
    Ok(LoopAnnotation { parallel_accesses, ..options }.intern(ctx))
}
