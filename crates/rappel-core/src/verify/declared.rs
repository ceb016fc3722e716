//! The checks that follow from an op's declaration.

use super::{Verifier, check_count};
use crate::declare::constraints::{Derivation, Source, TypeRule};
use crate::declare::{Arity, Trait, TypeGroup};
use crate::diagnostic::{Error, Result};
use crate::ir::{DYNAMIC, Parts, Type, TypeKind, Types};
use crate::{bail, ensure};

impl Verifier<'_> {
    pub(super) fn check_declaration(&self) -> Result<()> {
        let (def, parts) = (self.op.def(), self.op.parts());
        if !self.has_plainly_right_types(&parts) {
            self.check_groups(&parts)?;
        }
        if def.parents.is_empty()
            && parts.regions.is_empty()
            && parts.successors.is_empty()
            && !def.traits.has(Trait::Terminator)
            && !def.traits.has(Trait::Symbol)
        {
            return if def.traits.has(Trait::Elementwise) { self.check_elementwise() } else { Ok(()) };
        }
        self.check_structure(&parts)
    }

    /// The quick test for ops whose every group is one value, as most are.
    #[inline]
    fn has_plainly_right_types(&self, parts: &Parts) -> bool {
        let (def, results) = (parts.def, self.op.result_types());
        if !def.operand_shape.is_fixed() || !def.result_shape.is_fixed() {
            return false;
        }
        let holds = |group: &TypeGroup, ty: Type| match group.rule {
            TypeRule::Is(_, test) => test(self.ctx, ty),
            TypeRule::Exactly(make) => make(self.ctx) == ty,
            TypeRule::Derived(derivation, source) => {
                let source = match source {
                    Source::Operand(index) => Some(self.ty(parts.operands[index])),
                    Source::Result(index) => Some(results[index]),
                    Source::Attr(index) => parts.props[index].and_then(|attr| attr.ty(self.ctx)),
                };
                source.and_then(|source| derivation.apply(self.ctx, source)) == Some(ty)
            }
        };
        def.operands.iter().zip(parts.operands).all(|(group, &value)| holds(group, self.ty(value)))
            && def.results.iter().zip(results).all(|(group, &ty)| holds(group, ty))
    }

    fn check_groups(&self, parts: &Parts) -> Result<()> {
        let def = parts.def;
        for (index, group) in def.operands.iter().enumerate() {
            self.check_group(parts, group, parts.operand_group(index).iter().map(|&value| self.ty(value)))?;
        }
        for (index, group) in def.results.iter().enumerate() {
            self.check_group(parts, group, self.op.result_group(index).iter().copied())?;
        }
        Ok(())
    }

    fn check_structure(&self, parts: &Parts) -> Result<()> {
        let def = parts.def;
        if !def.parents.is_empty() {
            let is_allowed = self.parent().is_some_and(|parent| def.parents.contains(&parent.def().name));
            ensure!(is_allowed, "this op must be directly within `{}`", def.parents.join("` or `"));
        }
        if def.traits.has(Trait::Terminator) {
            ensure!(self.body.next_op(self.op.id).is_none(), "this op must be the last of its block");
        }
        if def.traits.has(Trait::Elementwise) {
            self.check_elementwise()?;
        }
        if def.traits.has(Trait::Symbol) {
            self.check_symbol()?;
        }
        if !parts.successors.is_empty() && def.successors[0].operands.is_some() {
            self.check_branch(parts)?;
        }
        if parts.regions.is_empty() { Ok(()) } else { self.check_region_shapes() }
    }

    #[inline]
    fn check_group(
        &self,
        parts: &Parts,
        group: &TypeGroup,
        mut types: impl ExactSizeIterator<Item = Type>,
    ) -> Result<()> {
        let ctx = self.ctx;
        let (found, wanted) = match group.rule {
            TypeRule::Is(what, test) => match types.find(|&ty| !test(ctx, ty)) {
                Some(ty) => bail!("`{}` must be {what}, but its type is `{}`", group.name, self.show(ty)),
                None => return Ok(()),
            },
            TypeRule::Exactly(_) if types.len() == 0 => return Ok(()),
            TypeRule::Exactly(make) => {
                let wanted = make(ctx);
                (types.find(|&ty| ty != wanted), Some(wanted))
            }
            TypeRule::Derived(derivation, source) => {
                let (arity, first) = match source {
                    Source::Operand(index) => {
                        (parts.def.operands[index].arity, parts.operand_group(index).first().map(|&v| self.ty(v)))
                    }
                    Source::Result(index) => {
                        (parts.def.results[index].arity, self.op.result_group(index).first().copied())
                    }
                    Source::Attr(index) => (Arity::One, parts.props[index].and_then(|attr| attr.ty(ctx))),
                };
                if arity == Arity::Many && group.arity == Arity::Many {
                    return self.check_pairs(parts, group, types.collect(), derivation, source);
                }
                let Some(first) = first else { return Ok(()) };
                let wanted = derivation.apply(ctx, first);
                (types.find(|&ty| Some(ty) != wanted), wanted)
            }
        };
        found.map_or(Ok(()), |found| Err(self.mismatch(group, found, wanted)))
    }

    fn check_pairs(
        &self,
        parts: &Parts,
        group: &TypeGroup,
        types: Types,
        derivation: Derivation,
        source: Source,
    ) -> Result<()> {
        let sources: Types = match source {
            Source::Operand(index) => parts.operand_group(index).iter().map(|&value| self.ty(value)).collect(),
            Source::Result(index) | Source::Attr(index) => self.op.result_group(index).into(),
        };
        check_count(format_args!("`{}`", group.name), types.len(), sources.len())?;
        let mut pairs = types.into_iter().zip(sources.into_iter().map(|ty| derivation.apply(self.ctx, ty)));
        pairs
            .find(|&(found, wanted)| Some(found) != wanted)
            .map_or(Ok(()), |(found, wanted)| Err(self.mismatch(group, found, wanted)))
    }

    #[cold]
    fn mismatch(&self, group: &TypeGroup, found: Type, wanted: Option<Type>) -> Error {
        let def = self.op.def();
        let wanted = wanted.map(|ty| format!("`{}`", self.show(ty)));
        let rule = match group.rule {
            TypeRule::Derived(derivation, source) => {
                let name = match source {
                    Source::Operand(index) => def.operands[index].name,
                    Source::Result(index) => def.results[index].name,
                    Source::Attr(index) => def.attrs[index].name,
                };
                let what = if let Derivation::By(what, _) = derivation { what } else { "the type" };
                format!("{what} of `{name}`{}", wanted.map(|ty| format!(" ({ty})")).unwrap_or_default())
            }
            _ => format!("the type {}", wanted.unwrap_or_default()),
        };
        Error::new(format_args!("`{}` must have {rule}, but it is `{}`", group.name, self.show(found)))
    }

    #[inline]
    fn check_elementwise(&self) -> Result<()> {
        let results = self.op.result_types();
        let is_uniform = matches!(results, &[only] if self.op.operand_types().all(|ty| ty == only));
        if is_uniform { Ok(()) } else { self.check_shapes_agree(results) }
    }

    fn check_shapes_agree(&self, results: &[Type]) -> Result<()> {
        let ctx = self.ctx;
        let is_shaped = |ty: &Type| ty.lane(ctx) != *ty;
        let mut shaped = self.op.operand_types().chain(results.iter().copied()).filter(is_shaped);
        let Some(first) = shaped.next() else { return Ok(()) };
        let agree = self.op.operand_types().any(|ty| is_shaped(&ty)) && results.iter().all(is_shaped);
        ensure!(agree, "the results must be vectors or tensors just if an operand is");
        let sizes_agree = |(a, b): (&i64, &i64)| a == b || *a == DYNAMIC || *b == DYNAMIC;
        let is_compatible = |other: &Type| match (first.kind(ctx), other.kind(ctx)) {
            (TypeKind::Vector(a), TypeKind::Vector(b)) => (a.shape, a.scalable) == (b.shape, b.scalable),
            (TypeKind::Tensor { shape: a, .. }, TypeKind::Tensor { shape: b, .. }) => {
                a.len() == b.len() && a.iter().zip(b).all(sizes_agree)
            }
            (TypeKind::UnrankedTensor(_), TypeKind::UnrankedTensor(_)) => true,
            _ => false,
        };
        match shaped.find(|other| *other != first && !is_compatible(other)) {
            Some(other) => bail!("`{}` and `{}` must have the same shape", self.show(first), self.show(other)),
            None => Ok(()),
        }
    }

    fn check_symbol(&self) -> Result<()> {
        if self.op.symbol_name().is_none() {
            return Ok(());
        }
        if let Some(visibility) = self.op.attr("sym_visibility") {
            let is_known = ["public", "private", "nested"]
                .iter()
                .any(|&word| visibility.as_string().is_some_and(|v| v.is(self.ctx, word)));
            ensure!(
                is_known,
                r#"the visibility must be "public", "private" or "nested", not {}"#,
                self.show(visibility)
            );
        }
        let is_in_table = self.parent().is_none_or(|parent| parent.has(Trait::SymbolTable) || !parent.is_registered());
        ensure!(is_in_table, "a symbol must be directly within a module or another symbol table");
        Ok(())
    }

    fn check_branch(&self, parts: &Parts) -> Result<()> {
        let Some(ranges) = parts.successor_operand_ranges() else {
            bail!("the sizes of the successors' operand lists do not add up")
        };
        for (index, (range, &block)) in ranges.into_iter().zip(parts.successors).enumerate() {
            let wanted: Types = self.body.arguments(block).iter().map(|&argument| self.ty(argument)).collect();
            self.check_types(
                format_args!("the operands passed to successor #{index}"),
                &parts.operands[range],
                &wanted,
            )?;
        }
        Ok(())
    }

    fn check_region_shapes(&self) -> Result<()> {
        let (body, def) = (self.body, self.op.def());
        for (index, &region) in self.op.regions().iter().enumerate() {
            let Some(entry) = body.entry(region) else { continue };
            if def.traits.has(Trait::SingleBlock) || def.traits.has(Trait::Graph) || def.terminator.is_some() {
                ensure!(body.next_block(entry).is_none(), "region #{index} must have only one block");
            }
            ensure!(
                !def.traits.has(Trait::NoRegionArguments) || body.arguments(entry).is_empty(),
                "region #{index} cannot have arguments"
            );
            if let Some(terminator) = def.terminator.map(|terminator| terminator()) {
                let ends_well = body.last_op(entry).is_some_and(|last| body.def(last) == terminator);
                ensure!(ends_well, "region #{index} must end with `{}`", terminator.name);
            }
        }
        Ok(())
    }
}
