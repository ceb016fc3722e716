//! The types that an intrinsic takes and gives.
//!
//! A signature is written `results <- parameters`. Several results make a struct.
//!
//! | item | stands for |
//! | --- | --- |
//! | `i32`, `f64`, `ptr`, `token`, `metadata` | that type |
//! | `A:ints` | any type of a [`Class`]. The types `A`, `B` and `C` end the intrinsic's name, in that order |
//! | `A:ints~B` | the same, with as many elements as `B` |
//! | `A`, `lane(A)`, `mask(A)` | that type, its element type, and `i1` in its shape |
//! | `A/3` | three items, each a third as long as `A` |
//! | `#i32`, `#i32<4` | a constant, and one that is less than 4 |
//! | `...` | any further arguments |

use std::sync::OnceLock;

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::rules::{self, Check};
use super::table::SIGNATURES;

pub(super) struct Intrinsic {
    /// Without `llvm.`.
    pub name: String,
    results: Vec<Item>,
    pub(super) parameters: Vec<Item>,
    pub is_variadic: bool,
    pub(super) check: Option<Check>,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    rule: Rule,
    /// If it must be a constant: the greatest that it may be.
    pub immediate: Option<u64>,
}

#[derive(Clone, Copy)]
enum Rule {
    Fixed(fn(&Context) -> Type),
    Free { variable: usize, class: &'static Class, shaped_as: Option<usize> },
    Same(usize),
    Lane(usize),
    Mask(usize),
    Part(usize, i64),
}

/// Its word in a signature, its description, and its test.
type Class = (&'static str, &'static str, fn(&Context, Type) -> bool);

static CLASSES: [Class; 13] = [
    ("any", "a type of values", |ctx, ty| !ty.is::<llvm::Void>(ctx) && !ty.is::<llvm::Token>(ctx)),
    ("int", "an integer", |ctx, ty| ty.is_integer(ctx)),
    ("ints", "an integer or a vector of integers", |ctx, ty| ty.lane(ctx).is_integer(ctx)),
    ("float", "a float", llvm::is_float),
    ("floats", "a float or a vector of floats", |ctx, ty| llvm::is_float(ctx, ty.lane(ctx))),
    ("ptr", "a pointer", llvm::is_pointer),
    ("ptrs", "a pointer or a vector of pointers", |ctx, ty| llvm::is_pointer(ctx, ty.lane(ctx))),
    ("vec", "a vector", llvm::is_vector),
    ("mask", "a vector of `i1`", |ctx, ty| element(ctx, ty) == Type::I1),
    ("intvec", "a vector of integers", |ctx, ty| element(ctx, ty).is_integer(ctx)),
    ("floatvec", "a vector of floats", |ctx, ty| llvm::is_float(ctx, element(ctx, ty))),
    ("ptrvec", "a vector of pointers", |ctx, ty| llvm::is_pointer(ctx, element(ctx, ty))),
    ("matrix", "a fixed vector of numbers", |ctx, ty| {
        ty.as_vector(ctx).is_some_and(|vector| !vector.is_scalable() && !llvm::is_pointer(ctx, vector.element))
    }),
];

fn element(ctx: &Context, ty: Type) -> Type {
    ty.as_vector(ctx).map_or(Type::NONE, |vector| vector.element)
}

/// The types that the variables of a signature stand for.
type Overloads = SmallVec<[Type; 3]>;

impl Intrinsic {
    /// The intrinsic of just this name, which has no `llvm.` and no types.
    pub fn named(name: &str) -> Option<&'static Self> {
        static ALL: OnceLock<HashMap<String, (&str, OnceLock<Intrinsic>)>> = OnceLock::new();
        let all = ALL.get_or_init(|| {
            let entries = |&(signature, names)| expand(names).map(move |name| (name, (signature, OnceLock::new())));
            SIGNATURES.iter().flat_map(entries).collect()
        });
        let (signature, intrinsic) = all.get(name)?;
        Some(intrinsic.get_or_init(|| Self::compile(name, signature)))
    }

    /// The intrinsic whose name this is, with or without types at its end.
    pub fn called(name: &str) -> Option<&'static Self> {
        let stems = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        let is_overloaded = |found: &&Self| found.items().any(|item| matches!(item.rule, Rule::Free { .. }));
        Self::named(name).or_else(|| stems.filter_map(Self::named).next().filter(is_overloaded))
    }

    fn compile(name: &str, signature: &str) -> Self {
        let (results, parameters) = signature.split_once("<-").expect("a signature has an arrow");
        let items =
            |text: &str| text.split_whitespace().filter(|&word| word != "...").flat_map(Item::compile).collect();
        Self {
            name: name.into(),
            results: items(results),
            parameters: items(parameters),
            is_variadic: signature.ends_with("..."),
            check: rules::of(name),
        }
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.results.iter().chain(&self.parameters)
    }

    /// Checks the arguments of a call, and gives the overloads and the result type that follow from them. `result`
    /// counts only where the signature leaves it open.
    pub fn resolve(
        &self,
        ctx: &Context,
        arguments: &[Type],
        result: Option<Type>,
    ) -> Result<(Overloads, Option<Type>)> {
        let (name, wanted, given) = (&self.name, self.parameters.len(), arguments.len());
        let is_enough = given == wanted || (self.is_variadic && given > wanted);
        ensure!(is_enough, "`llvm.{name}` takes {wanted} arguments, but is given {given}");
        let results = match self.results.len() {
            0 | 1 => result.as_slice(),
            _ => result.and_then(|ty| llvm::struct_fields(ctx, ty)).unwrap_or_default(),
        };
        let results =
            results.iter().copied().chain(std::iter::repeat_with(|| llvm::void(ctx))).take(self.results.len());
        let typed: SmallVec<[_; 8]> = self.items().zip(results.chain(arguments.iter().copied())).collect();
        let place = |index: usize| match index.checked_sub(self.results.len()) {
            Some(index) => format!("argument #{index} of `llvm.{name}`"),
            None if self.results.len() > 1 => format!("field #{index} of the result of `llvm.{name}`"),
            None => format!("the result of `llvm.{name}`"),
        };

        let mut overloads = Overloads::new();
        for (index, &(item, ty)) in typed.iter().enumerate() {
            if let Rule::Free { variable, class: &(_, what, accepts), .. } = item.rule {
                ensure!(accepts(ctx, ty), "{} must be {what}, not `{}`", place(index), ctx.show(ty));
                overloads.resize(overloads.len().max(variable + 1), Type::NONE);
                overloads[variable] = ty;
            }
        }
        let mut fields = Types::new();
        for (index, &(item, ty)) in typed.iter().enumerate() {
            let wanted = item.rule.apply(ctx, &overloads)?;
            let is_implied = index < self.results.len() && !matches!(item.rule, Rule::Free { .. });
            ensure!(
                is_implied || is_same(ctx, ty, wanted),
                "{} must be `{}`, not `{}`",
                place(index),
                ctx.show(wanted),
                ctx.show(ty)
            );
            fields.extend((index < self.results.len()).then_some(wanted));
        }
        Ok((overloads, if fields.len() > 1 { Some(llvm::literal_struct(ctx, &fields)) } else { fields.pop() }))
    }
}

/// Whether LLVM, whose integers have no sign, takes two types for the same.
fn is_same(ctx: &Context, a: Type, b: Type) -> bool {
    let signless =
        |ty: Type| ty.lane(ctx).integer_width(ctx).map_or(ty, |width| ty.with_element(ctx, ctx.integer_type(width)));
    a == b || signless(a) == signless(b)
}

fn expand(names: &str) -> impl Iterator<Item = String> {
    let mut prefix = "";
    names.split_whitespace().filter_map(move |word| match word.strip_suffix(['{', '}']) {
        Some(start) => {
            prefix = start;
            None
        }
        None => Some([prefix, word].concat()),
    })
}

impl Item {
    fn compile(word: &str) -> impl Iterator<Item = Self> {
        let number = |digits: &str| digits.parse::<u64>().expect("a number in a signature");
        let variable = |text: &str| usize::from(text.as_bytes()[0] - b'A');
        let (word, immediate) = match word.strip_prefix('#').map(|rest| (rest, rest.split_once('<'))) {
            Some((_, Some((word, bound)))) => (word, Some(number(bound) - 1)),
            Some((word, None)) => (word, Some(u64::MAX)),
            None => (word, None),
        };
        let count = word.split_once('/').map_or(1, |(_, count)| number(count));
        let rule = match word {
            "i1" => Rule::Fixed(|_| Type::I1),
            "i8" => Rule::Fixed(|_| Type::I8),
            "i16" => Rule::Fixed(|_| Type::I16),
            "i32" => Rule::Fixed(|_| Type::I32),
            "i64" => Rule::Fixed(|_| Type::I64),
            "f64" => Rule::Fixed(|_| Type::F64),
            "ptr" => Rule::Fixed(|ctx| llvm::pointer(ctx, 0)),
            "token" => Rule::Fixed(|ctx| llvm::Token {}.intern(ctx)),
            "metadata" => Rule::Fixed(|ctx| llvm::MetadataType {}.intern(ctx)),
            _ if word.starts_with("lane(") => Rule::Lane(variable(&word[5..])),
            _ if word.starts_with("mask(") => Rule::Mask(variable(&word[5..])),
            _ if count > 1 => Rule::Part(variable(word), count as i64),
            _ if word.len() == 1 => Rule::Same(variable(word)),
            _ => {
                let mut parts = word[2..].split('~');
                let name = parts.next();
                let class = CLASSES.iter().find(|class| Some(class.0) == name).expect("a known class");
                Rule::Free { variable: variable(word), class, shaped_as: parts.next().map(variable) }
            }
        };
        std::iter::repeat_n(Self { rule, immediate }, count as usize)
    }
}

impl Rule {
    fn apply(self, ctx: &Context, overloads: &[Type]) -> Result<Type> {
        Ok(match self {
            Self::Fixed(make) => make(ctx),
            Self::Free { variable, shaped_as: Some(other), .. } => {
                overloads[other].with_element(ctx, overloads[variable].lane(ctx))
            }
            Self::Free { variable, .. } | Self::Same(variable) => overloads[variable],
            Self::Lane(variable) => overloads[variable].lane(ctx),
            Self::Mask(variable) => overloads[variable].with_element(ctx, Type::I1),
            Self::Part(variable, count) => match overloads[variable].as_vector(ctx) {
                Some(whole) if whole.shape[0] % count == 0 => {
                    VectorType { shape: &[whole.shape[0] / count], ..whole }.intern(ctx)
                }
                _ => bail!("`{}` cannot be split into {count} equal parts", ctx.show(overloads[variable])),
            },
        })
    }
}
