//! The type converter: what each source type is in the llvm dialect, and what parts it is held as meanwhile.

use std::rc::Rc;

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::{llvm, omp};

use crate::{Lowering, Patterns};

pub(crate) type Numbers = SmallVec<[i64; 4]>;

/// The place of the item with this number in a row-major grid.
pub(crate) fn position(mut number: usize, sizes: &[i64]) -> Numbers {
    let mut position = Numbers::from(sizes);
    for place in position.iter_mut().rev() {
        (number, *place) = (number / *place as usize, (number % *place as usize) as i64);
    }
    position
}

pub(crate) struct Converted {
    /// The one value that stands for it in memory, in returns and at seams.
    pub whole: Type,
    pub split: Split,
}

pub(crate) enum Split {
    Whole,
    /// `expands` says whether signatures and branches pass the fields one by one.
    Fields {
        fields: Vec<Field>,
        expands: bool,
    },
    /// An n-D vector: the source type of a row, and the sizes of the arrays around it.
    Rows {
        row: Type,
        outer: Vec<i64>,
    },
}

pub(crate) struct Field {
    /// A source type.
    pub ty: Type,
    pub position: Numbers,
    /// Its value, where the type tells it.
    pub known: Option<i64>,
}

impl Converted {
    pub fn part_count(&self) -> usize {
        match &self.split {
            Split::Whole => 1,
            Split::Fields { fields, .. } => fields.len(),
            Split::Rows { outer, .. } => outer.iter().product::<i64>() as usize,
        }
    }

    /// The source type of a part, and its position within the whole.
    pub fn part(&self, index: usize) -> (Type, Numbers) {
        match &self.split {
            Split::Whole => (self.whole, SmallVec::new()),
            Split::Fields { fields, .. } => (fields[index].ty, fields[index].position.clone()),
            Split::Rows { row, outer } => (*row, position(index, outer)),
        }
    }

    pub fn expanded(&self) -> Option<&[Field]> {
        match &self.split {
            Split::Fields { fields, expands: true } => Some(fields),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    /// The llvm dialect's type for a source type.
    #[inline]
    pub fn convert(&mut self, ty: Type) -> Result<Type> {
        self.types.whole(ty)
    }

    /// [Converts](Lowering::convert) each type.
    pub fn convert_all(&mut self, types: &[Type]) -> Result<Types> {
        types.iter().map(|&ty| self.convert(ty)).collect()
    }

    /// The integer type that `index` becomes.
    #[inline]
    pub fn index_type(&self) -> Type {
        self.types.index
    }

    /// The pointer type of a memref's data, ranked or not.
    pub fn data_pointer_type(&self, memref: Type) -> Result<Type> {
        self.types.data_pointer(memref)
    }

    #[inline]
    pub(crate) fn conversion(&mut self, ty: Type) -> Result<Rc<Converted>> {
        self.types.conversion(ty)
    }
}

/// The types that a thread has converted so far.
pub(crate) struct TypeTable<'a> {
    ctx: &'a Context,
    patterns: &'a Patterns,
    index: Type,
    pointer: Type,
    /// By type.
    converted: Vec<Option<Rc<Converted>>>,
    /// The part of that which every operand asks for.
    wholes: Vec<Option<Type>>,
}

impl<'a> TypeTable<'a> {
    pub fn new(ctx: &'a Context, patterns: &'a Patterns, index_width: u32) -> Self {
        let (index, pointer) = (ctx.integer_type(index_width), llvm::pointer(ctx, 0));
        Self { ctx, patterns, index, pointer, converted: Vec::new(), wholes: Vec::new() }
    }

    #[inline]
    pub fn whole(&mut self, ty: Type) -> Result<Type> {
        match self.wholes.get(ty.index()) {
            Some(&Some(whole)) => Ok(whole),
            _ => Ok(self.conversion(ty)?.whole),
        }
    }

    #[inline(always)]
    pub fn is_known_to_be_legal(&self, ty: Type) -> bool {
        self.wholes.get(ty.index()) == Some(&Some(ty))
    }

    fn data_pointer(&self, memref: Type) -> Result<Type> {
        let Some(space) = memref.memory_space(self.ctx) else { return Ok(self.pointer) };
        let by_rule = self.patterns.space_rules.iter().rev().find_map(|rule| rule(self.ctx, space));
        match by_rule.or_else(|| u32::try_from(space.as_int(self.ctx)?).ok()).filter(|&space| space < 1 << 24) {
            Some(space) => Ok(llvm::pointer(self.ctx, space)),
            None => bail!("the memory space `{}` is not the number of an address space", self.ctx.show(space)),
        }
    }

    #[inline]
    fn conversion(&mut self, ty: Type) -> Result<Rc<Converted>> {
        match self.converted.get(ty.index()) {
            Some(Some(converted)) => Ok(converted.clone()),
            _ => self.first_conversion(ty),
        }
    }

    #[cold]
    fn first_conversion(&mut self, ty: Type) -> Result<Rc<Converted>> {
        let converted = Rc::new(self.work_out(ty)?);
        self.converted.resize(self.converted.len().max(ty.index() + 1), None);
        self.converted[ty.index()] = Some(converted.clone());
        self.wholes.resize(self.converted.len(), None);
        self.wholes[ty.index()] = Some(converted.whole);
        Ok(converted)
    }

    fn work_out(&mut self, ty: Type) -> Result<Converted> {
        let ctx = self.ctx;
        match self.patterns.type_rules.iter().rev().find_map(|rule| rule(ctx, ty)).as_deref() {
            Some(&[same]) if same == ty => {}
            Some(&[other]) => return Ok(Converted { whole: self.whole(other)?, split: Split::Whole }),
            Some(types) => return self.struct_of(types, true),
            None => {}
        }
        let whole = match ty.kind(ctx) {
            TypeKind::Index => self.index,
            TypeKind::Integer { width, .. } => {
                ensure!((1..=1 << 23).contains(&width), "LLVM has no integer type of {width} bits");
                ctx.integer_type(width)
            }
            TypeKind::Float(_) if llvm::is_compatible(ctx, ty) => ty,
            TypeKind::Float(kind) => ctx.integer_type(kind.width()),
            TypeKind::Function { .. } => self.pointer,
            TypeKind::Complex(part) => return self.struct_of(&[part, part], false),
            TypeKind::Vector(vector) => return self.vector(ty, vector),
            TypeKind::MemRef(memref) => return self.memref(ty, memref),
            TypeKind::UnrankedMemRef { element, .. } => {
                self.check_element(element)?;
                self.data_pointer(ty)?;
                return self.struct_of(&[Type::INDEX, self.pointer], true);
            }
            TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_) => {
                bail!("`{}` has no buffer here, and so no lowering; a memref can take its place", ctx.show(ty))
            }
            _ if llvm::is_compatible(ctx, ty) => ty,
            // Only `omp` ops take these, and those stay for the exporter.
            _ if ty.is::<omp::LoopHandle>(ctx) || ty.is::<omp::BoundsHandle>(ctx) => ty,
            _ => bail!("the type `{}` has no lowering to LLVM", ctx.show(ty)),
        };
        Ok(Converted { whole, split: Split::Whole })
    }

    fn struct_of(&mut self, types: &[Type], expands: bool) -> Result<Converted> {
        let fields =
            (0..).zip(types).map(|(index, &ty)| Field { ty, position: smallvec![index], known: None }).collect();
        Ok(Converted {
            whole: llvm::literal_struct(self.ctx, &types.iter().map(|&ty| self.whole(ty)).collect::<Result<Types>>()?),
            split: Split::Fields { fields, expands },
        })
    }

    fn vector(&mut self, ty: Type, vector: VectorType) -> Result<Converted> {
        let (ctx, element) = (self.ctx, self.whole(vector.element)?);
        let Some((&length, outer)) = vector.shape.split_last() else {
            return Ok(Converted { whole: ctx.vector_type(&[1], element), split: Split::Whole });
        };
        ensure!(
            !vector.scalable[..outer.len()].contains(&true),
            "`{}` has no lowering: only the last dimension may be scalable",
            ctx.show(ty)
        );
        ensure!(u32::try_from(length).is_ok(), "a row of `{}` is longer than LLVM allows", ctx.show(ty));
        let (rows, most) = (outer.iter().fold(1, |rows: i64, &size| rows.saturating_mul(size)), limits::UNROLLED);
        ensure!(rows <= most as i64, "`{}` has more than {most} rows to unroll, which is the limit", ctx.show(ty));
        let row = vector.without_leading(ctx, outer.len());
        let whole = outer
            .iter()
            .rev()
            .fold(row.with_element(ctx, element), |inner, &size| llvm::array(ctx, size as u64, inner));
        Ok(Converted {
            whole,
            split: if outer.is_empty() { Split::Whole } else { Split::Rows { row, outer: outer.into() } },
        })
    }

    /// A tensor, and so its buffer, may have elements of any dialect's type.
    fn check_element(&mut self, element: Type) -> Result<()> {
        let (ctx, whole) = (self.ctx, self.whole(element)?);
        ensure!(
            has_size(ctx, whole, &mut default()),
            "`{}` has no size, so a buffer cannot hold it",
            ctx.show(element)
        );
        Ok(())
    }

    fn memref(&mut self, ty: Type, memref: MemRefType) -> Result<Converted> {
        let (ctx, pointer, index) = (self.ctx, self.data_pointer(ty)?, self.index);
        self.check_element(memref.element)?;
        let Some(layout) = memref.strides(ctx) else {
            bail!("`{}` has no lowering: its layout is not strided", ctx.show(ty))
        };
        let number = |position: &[i64], value| Field {
            ty: Type::INDEX,
            position: position.into(),
            known: Some(value).filter(|&v| v != DYNAMIC),
        };
        let mut fields: Vec<_> = (0..2).map(|at| Field { ty: pointer, position: smallvec![at], known: None }).collect();
        fields.push(number(&[2], layout.offset));
        for (list, values) in [(3, memref.shape), (4, &layout.strides)] {
            fields.extend((0..).zip(values).map(|(dimension, &value)| number(&[list, dimension], value)));
        }
        let list = llvm::array(ctx, memref.rank() as u64, index);
        let types = [pointer, pointer, index, list, list];
        let whole = llvm::literal_struct(ctx, &types[..if memref.rank() == 0 { 3 } else { 5 }]);
        Ok(Converted { whole, split: Split::Fields { fields, expands: true } })
    }
}

/// A struct counts in `seen` as having none while its fields are looked at, for it may hold itself.
fn has_size(ctx: &Context, ty: Type, seen: &mut HashMap<Type, bool>) -> bool {
    if let Some(array) = ty.get::<llvm::Array>(ctx) {
        return has_size(ctx, array.element, seen);
    } else if !ty.is::<llvm::Struct>(ctx) {
        return llvm::check_member(ctx, ty).is_ok();
    } else if let Some(&known) = seen.get(&ty) {
        return known;
    }
    seen.insert(ty, false);
    let has = llvm::struct_body(ctx, ty).is_some_and(|body| body.fields.iter().all(|&it| has_size(ctx, it, seen)));
    seen.insert(ty, has);
    has
}
