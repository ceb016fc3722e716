//! Old attributes, keywords and dictionary entries.

use rappel_core::declare::EnumDef;
use rappel_core::prelude::*;
use rappel_core::text::Entries;
use rappel_dialects::llvm::debug_info::CompositeType;
use rappel_dialects::llvm::{self, MemoryEffects, ModRef};
use rappel_dialects::{dlti, vector};

use crate::era::Version;
use crate::metadata;
use crate::reader::{Reader, further};
use crate::rewrite::Edit;

/// The most elements that a list written as a splat is expanded to.
const LIST_LENGTH: u64 = 1 << 20;

/// The numbers of `[1, 2]` or `dense<[1, 2]>`.
pub fn integers(ctx: &Context, attr: Attr) -> Option<Vec<i64>> {
    match attr.as_dense(ctx) {
        Some(dense) if dense.count(ctx) <= LIST_LENGTH => dense.elements(ctx).map(|item| item.as_int(ctx)).collect(),
        _ => attr.as_array(ctx)?.iter().map(|item| item.as_int(ctx)).collect(),
    }
}

pub fn i32_array(ctx: &Context, numbers: &[i64]) -> Option<Attr> {
    let narrow: Option<Vec<i32>> = numbers.iter().map(|&number| number.try_into().ok()).collect();
    Some(ctx.i32_array(&narrow?))
}

impl Reader {
    pub fn old_attr(&self, p: &mut Parser) -> Result<Option<Attr>> {
        let loc = p.loc();
        let (attr, last) = if p.at("(") {
            let as_type = match p.ty() {
                Ok(ty) => return Ok(Some(ty.into())),
                Err(error) => error,
            };
            let attr = bare_affine(p, loc).map_err(|error| further(as_type, error))?;
            let is_map = matches!(attr.kind(p.ctx), AttrKind::AffineMap(_));
            self.era.saw_replaceable(loc, Version::LATE_2019);
            self.edit(p, loc, || Edit::Enclose(if is_map { "affine_map" } else { "affine_set" }));
            return Ok(Some(attr));
        } else if p.eat_keyword("offset") {
            (offset_and_strides(p)?, Version::V15)
        } else if p.eat("#llvm.loopopts") {
            (metadata::loop_options(p)?, Version::V15)
        } else {
            return Ok(None);
        };
        self.replace(p, loc, last, || p.ctx.spell(attr));
        Ok(Some(attr))
    }

    /// What follows the name of an attribute that MLIR 22 has too.
    pub fn old_attr_body(&self, p: &mut Parser, def: &'static RecordDef) -> Result<Option<Attr>> {
        let (ctx, loc) = (p.ctx, p.loc());
        let usual = |p: &mut Parser| self.as_usual(p, |p| p.stripped_attr(def));
        Ok(match def.name {
            "llvm.fastmath" if p.eat("<>") => {
                self.era.saw(loc, Version::V15);
                Some(llvm::FastMath::NONE.intern(ctx))
            }
            "llvm.memory_effects" => match three_effects(p) {
                Ok(effects) => {
                    self.era.saw(loc, Version::BEFORE_22);
                    Some(effects)
                }
                Err(_) => {
                    p.rewind(loc);
                    None
                }
            },
            "llvm.di_composite_type" => usual(p)?.get::<CompositeType>(ctx).map(|composite| {
                let is_bare = composite.tag == 0 && composite.rec_id.is_some();
                self.era.reshaped.borrow_mut().extend((is_bare && !composite.is_rec_self).then_some(loc));
                CompositeType { is_rec_self: composite.is_rec_self || is_bare, ..composite }.intern(ctx)
            }),
            "dlti.dl_entry" => usual(p)?.get::<dlti::Entry>(ctx).map(|entry| self.widen_layout(ctx, entry, loc)),
            _ => None,
        })
    }

    fn widen_layout(&self, ctx: &Context, mut entry: dlti::Entry, loc: Loc) -> Attr {
        let is_narrow = |dense: &Dense| dense.element_type(ctx) == Type::I32 && entry.key.as_type().is_some();
        if let (Some(dense), Some(numbers)) = (entry.value.as_dense(ctx).filter(is_narrow), integers(ctx, entry.value))
        {
            self.era.saw(loc, Version::V15);
            let wide = numbers.into_iter().map(|number| ctx.int(Type::I64, number));
            entry.value = ctx.dense_of(dense.ty.with_element(ctx, Type::I64), wide);
        }
        entry.intern(ctx)
    }

    pub fn old_keyword(&self, def: &EnumDef, word: &[u8], loc: Loc) -> Option<u64> {
        let ignores_nan = self.op.get() == "vector.reduction" && std::ptr::eq(def, vector::CombiningKind::def());
        let current: &[u8] = match word {
            b"maxf" if ignores_nan => b"maxnumf",
            b"minf" if ignores_nan => b"minnumf",
            b"maxf" => b"maximumf",
            b"minf" => b"minimumf",
            _ => return None,
        };
        def.case(current).inspect(|_| self.era.saw(loc, Version::V15))
    }

    /// Upgrades a dictionary that starts at `loc`, in the custom form or the generic one.
    pub fn upgrade_entries(&self, ctx: &Context, loc: Loc, entries: &mut Entries) -> Result<()> {
        let op = self.op.get();
        let (is_llvm, is_function) = (op.starts_with("llvm."), op.ends_with(".func"));
        for NamedAttr { name, value } in std::mem::take(entries) {
            let mut put = |name: &str, value| entries.push(ctx.named(name, value));
            let saw = |last| self.era.saw(loc, last);
            match &*name.text(ctx) {
                "llvm.noalias" if value.as_bool().is_some() => {
                    saw(Version::LATE_2020);
                    if value == true.into() {
                        put("llvm.noalias", Attr::UNIT);
                    }
                }
                name @ ("llvm.byval" | "llvm.sret") if value == Attr::UNIT => {
                    put(name, self.pointee_before(loc).map_or(value, Attr::from));
                }
                "sym_visibility" if self.is_old_function.get() => self.visibility.set(Some(value)),
                "linkage" if is_llvm && let Some(linkage) = numbered_linkage(ctx, value) => {
                    saw(Version::LATE_2020);
                    put("linkage", linkage);
                }
                "arg_attrs" if op == "llvm.func" => put("arg_attrs", self.with_pointees(ctx, value)),
                "alignment" if is_llvm && value.as_int(ctx) == Some(0) && !op.starts_with("llvm.intr.") => {}
                "memory" if value.is::<MemoryEffects>(ctx) => put("memory_effects", value),
                "dbg_expr" if op == "llvm.mlir.global" => put("dbg_exprs", ctx.array(&[value])),
                "passthrough" if is_function => match split_memory_words(ctx, value) {
                    Some((effects, others)) => {
                        saw(Version::V15);
                        put("memory_effects", effects);
                        if !others.is_empty() {
                            put("passthrough", ctx.array(&others));
                        }
                    }
                    None => put("passthrough", value),
                },
                name @ ("access_groups" | "parallel_access" | "alias_scopes" | "noalias_scopes") if is_llvm => {
                    put(name, self.resolve_metadata(ctx, value)?);
                }
                "llvm.loop" if is_llvm && value.as_dictionary(ctx).is_some() => {
                    put("loop_annotation", metadata::loop_annotation(ctx, value)?);
                }
                "masked" if op.starts_with("vector.transfer_") => {
                    let flags = value.as_array(ctx).unwrap_or_default().iter();
                    put("in_bounds", ctx.array(&flags.map(|&flag| (flag == false.into()).into()).collect::<Vec<_>>()));
                }
                "reassoc" if op.starts_with("llvm.intr.vector.reduce.f") && value.as_bool().is_some() => {
                    let doubt = "`reassoc = true` let MLIR 15 reorder this reduction, and later releases ignore it";
                    if value == true.into() && self.has_old_meaning(Version::V15, loc, doubt)? {
                        put("fastmathFlags", llvm::FastMath::REASSOC.intern(ctx));
                    }
                }
                _ => entries.push(NamedAttr { name, value }),
            }
        }
        Ok(())
    }

    /// Gives `llvm.byval` and `llvm.sret` their types in the `arg_attrs` of a generic function.
    fn with_pointees(&self, ctx: &Context, all: Attr) -> Attr {
        let Some(dictionaries) = all.as_array(ctx) else { return all };
        let pointees = self.parameter_pointees.borrow();
        let complete = |(index, &dictionary): (usize, &Attr)| {
            let (Some(entries), Some(&Some(pointee))) = (dictionary.as_dictionary(ctx), pointees.get(index)) else {
                return dictionary;
            };
            let mut entries = entries.to_vec();
            for entry in entries.iter_mut().filter(|entry| entry.value == Attr::UNIT) {
                if matches!(entry.name.bytes(ctx), b"llvm.byval" | b"llvm.sret") {
                    entry.value = pointee.into();
                }
            }
            ctx.dictionary(&mut entries)
        };
        ctx.array(&dictionaries.iter().enumerate().map(complete).collect::<Vec<_>>())
    }
}

fn numbered_linkage(ctx: &Context, number: Attr) -> Option<Attr> {
    use llvm::Linkage::*;
    const OLD: [llvm::Linkage; 11] = [
        Private,
        Internal,
        AvailableExternally,
        Linkonce,
        Weak,
        Common,
        Appending,
        ExternWeak,
        LinkonceOdr,
        WeakOdr,
        External,
    ];
    Some(OLD.get(usize::try_from(number.as_int(ctx)?).ok()?)?.intern(ctx))
}

/// A map or a set without `affine_map<…>` or `affine_set<…>` around it.
fn bare_affine(p: &mut Parser, start: Loc) -> Result<Attr> {
    p.rewind(start);
    p.affine_map().or_else(|as_map| {
        p.rewind(start);
        p.integer_set().map_err(|as_set| further(as_map, as_set))
    })
}

/// What follows `offset` in `offset: ?, strides: [2, 1]`.
fn offset_and_strides(p: &mut Parser) -> Result<Attr> {
    let number = |p: &mut Parser| if p.eat("?") { Ok(DYNAMIC) } else { p.integer() };
    let offset = p.expect(":").and_then(|()| number(p))?;
    p.expect(",")?;
    p.expect_keyword("strides")?;
    p.expect(":")?;
    let strides = p.list("[", "]", number)?;
    Ok(Strides { offset, strides }.intern(p.ctx))
}

fn three_effects(p: &mut Parser) -> Result<Attr> {
    let mut effect = |before, name| {
        p.expect(before)?;
        p.expect_keyword(name)?;
        p.expect("=")?;
        p.enumeration()
    };
    let three = [effect("<", "other")?, effect(",", "argMem")?, effect(",", "inaccessibleMem")?];
    p.expect(">").map(|()| memory_effects(p.ctx, three))
}

fn memory_effects(ctx: &Context, [other, arg_mem, inaccessible_mem]: [ModRef; 3]) -> Attr {
    let (errno_mem, target_mem0, target_mem1) = (other, other, other);
    MemoryEffects { other, arg_mem, inaccessible_mem, errno_mem, target_mem0, target_mem1 }.intern(ctx)
}

/// The effects that a `passthrough` list gives in words, and the rest of it. `None` if it has no such word.
fn split_memory_words(ctx: &Context, passthrough: Attr) -> Option<(Attr, Vec<Attr>)> {
    use ModRef::{None as Nothing, Read, ReadWrite, Write};
    let (words, mut allowed, mut others) = (passthrough.as_array(ctx)?, [ReadWrite; 3], Vec::new());
    for &word in words {
        let limits = match word.as_string().unwrap_or_default().bytes(ctx) {
            b"readnone" => [Nothing; 3],
            b"readonly" => [Read; 3],
            b"writeonly" => [Write; 3],
            b"argmemonly" => [Nothing, ReadWrite, Nothing],
            b"inaccessiblememonly" => [Nothing, Nothing, ReadWrite],
            b"inaccessiblemem_or_argmemonly" => [Nothing, ReadWrite, ReadWrite],
            _ => {
                others.push(word);
                continue;
            }
        };
        for (effect, limit) in allowed.iter_mut().zip(limits) {
            *effect = ModRef::from_bits(effect.bits() & limit.bits())?;
        }
    }
    (others.len() < words.len()).then(|| (memory_effects(ctx, allowed), others))
}
