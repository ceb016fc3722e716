//! Rust's own types for arguments and results, which are checked against a signature once.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use rappel_core::prelude::smallvec;

use self::sealed::Wanted;
use super::host::Host;
use super::{
    Argument, Element, Function, HostError, Kind, Number, Output, Outputs, Parameter, Scalar, Signature, Tensor, View,
    ViewMut,
};
use crate::Diagnostic;

const CHECKED: &str = "the types have been checked against the signature";

/// A [`Function`] that is known to take `A` and to give `R`. The lifetimes of views in `A` are those of each call.
pub struct TypedFunction<A, R>(Function, PhantomData<fn(A) -> R>);

impl Function {
    /// The same function, if it takes `A` and gives `R`, each of which is one type or a tuple.
    pub fn typed<A: Arguments, R: Results>(self) -> Result<TypedFunction<A, R>, Diagnostic> {
        let may_pass = |is_mutable, may_write: bool| is_mutable || !may_write;
        match RustSignature::of::<A, R>().check(self.signature(), may_pass) {
            Ok(()) => Ok(TypedFunction(self, PhantomData)),
            Err(problem) => Err(self.refusal(format_args!("{problem}"))),
        }
    }
}

impl<A: Arguments, R: Results> TypedFunction<A, R> {
    /// As [`Function::call`]. The shapes of views are checked here.
    pub fn call(&self, arguments: A::At<'_>) -> Result<R, Diagnostic> {
        A::pass(arguments, |arguments| self.0.call(arguments)).map(R::from_outputs)
    }

    /// The function without its Rust types.
    pub fn untyped(&self) -> &Function {
        &self.0
    }
}

impl<A, R> Clone for TypedFunction<A, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<A, R> fmt::Debug for TypedFunction<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An argument: an [`Element`], a raw pointer, a [`View`] or a [`ViewMut`].
pub trait Input: sealed::Input {}
/// A result: an [`Element`], a raw pointer or a [`Tensor`].
pub trait Returned: sealed::Returned {}
/// One [`Input`], or a tuple of up to 12.
pub trait Arguments: sealed::Arguments {}
/// One [`Returned`] type, or a tuple of up to 12.
pub trait Results: sealed::Results {}
/// [`Results`], or a `Result` of them whose error can become a [`HostError`].
pub trait HostResult: sealed::HostResult {}
/// A closure that takes up to 12 [`Input`]s and gives a [`HostResult`], on any thread.
pub trait HostFunction<A, R>: sealed::HostFunction<A, R> {}

impl<T: sealed::Input> Input for T {}
impl<T: sealed::Returned> Returned for T {}
impl<T: sealed::Arguments> Arguments for T {}
impl<T: sealed::Results> Results for T {}
impl<T: sealed::HostResult> HostResult for T {}
impl<T: sealed::HostFunction<A, R>, A, R> HostFunction<A, R> for T {}

mod sealed {
    use super::{Argument, Host, HostError, Output, Outputs, Scalar};

    #[derive(Clone, Copy, PartialEq)]
    pub enum Wanted {
        Number(Scalar),
        Buffer { element: Scalar, is_mutable: bool },
    }

    /// Each with Rust's name for it.
    pub type List = Vec<(Wanted, &'static str)>;

    pub trait Input {
        type At<'a>;
        const WANTED: Wanted;

        fn into_argument<'a>(input: Self::At<'a>) -> Argument<'a>;
        fn from_argument<'a>(argument: &'a mut Argument) -> Option<Self::At<'a>>;
    }

    pub trait Returned: Sized {
        const WANTED: Wanted;

        fn into_output(self) -> Output;
        fn from_output(output: Output) -> Option<Self>;
    }

    pub trait Arguments {
        type At<'a>;

        fn list() -> List;
        fn pass<T>(arguments: Self::At<'_>, call: impl FnOnce(&mut [Argument]) -> T) -> T;
    }

    pub trait Results {
        fn list() -> List;
        fn into_outputs(self) -> Outputs;
        fn from_outputs(outputs: Outputs) -> Self;
    }

    pub trait HostResult {
        type Results: super::Results;

        fn into_result(self) -> Result<Self::Results, HostError>;
    }

    pub trait HostFunction<A, R> {
        fn into_host(self) -> Host;
    }
}

pub(super) struct RustSignature {
    inputs: sealed::List,
    results: sealed::List,
}

impl RustSignature {
    fn of<A: Arguments, R: Results>() -> Self {
        Self { inputs: A::list(), results: R::list() }
    }

    /// `agree` is given whether a view is mutable, and whether its argument may be written.
    fn check(&self, signature: &Signature, agree: fn(bool, bool) -> bool) -> Result<(), String> {
        let sides = [("argument", &self.inputs, &signature.inputs), ("result", &self.results, &signature.results)];
        for (side, own, parameters) in sides {
            if own.len() != parameters.len() {
                let (count, plural) = (own.len(), if own.len() == 1 { "" } else { "s" });
                return Err(format!("its type is `{signature}`, but Rust has {count} {side}{plural}"));
            }
            for (index, (&(wanted, name), Parameter { kind, spelling, .. })) in own.iter().zip(parameters).enumerate() {
                let remark = match (wanted, kind) {
                    (Wanted::Number(own), &Kind::Scalar(other)) if own == other || own.signless() == other => continue,
                    (Wanted::Buffer { element, is_mutable }, Kind::Buffer(ty)) if element.is_stored_as(ty.element) => {
                        if side == "result" || agree(is_mutable, ty.may_write) {
                            continue;
                        }
                        if ty.may_write { " that may be written" } else { " that may not be written" }
                    }
                    _ => "",
                };
                return Err(format!(
                    "{side} #{index} is a `{spelling}`{remark}, but Rust has `{}`",
                    without_paths(name)
                ));
            }
        }
        Ok(())
    }

    /// Checks a host function's declaration, and notes in it which memrefs the closure only reads.
    pub fn settle_host(&self, declared: &mut Signature) -> Result<(), String> {
        self.check(declared, |is_mutable, may_write| may_write || !is_mutable)?;
        for (input, (wanted, _)) in declared.inputs.iter_mut().zip(&self.inputs) {
            input.set_may_write(matches!(wanted, Wanted::Buffer { is_mutable: true, .. }));
        }
        Ok(())
    }
}

/// Fails if a closure would get a mutable view of a constant.
fn refuse_constants(signature: &Signature, arguments: &[Argument]) -> Result<(), String> {
    let is_refused = |(input, argument): (&Parameter, &Argument)| {
        matches!(argument, Argument::View(view) if !view.is_writable()) && input.buffer().is_some_and(|ty| ty.may_write)
    };
    match signature.inputs.iter().zip(arguments).position(is_refused) {
        Some(index) => Err(format!("argument #{index} is a constant, but the host function takes a `ViewMut`")),
        None => Ok(()),
    }
}

fn without_paths(name: &str) -> String {
    let words = name.split_inclusive(['<', ' ']).map(|word| word.rsplit("::").next().unwrap_or(word));
    words.filter(|&word| word != "'_, ").collect()
}

fn number_of(argument: &Argument) -> Option<[u64; 2]> {
    if let Argument::Number(number) = argument { Some(number.to_words().1) } else { None }
}

macro_rules! numbers {
    ($([$($generics:tt)*] $rust:ty = $scalar:expr, $to_words:expr, $from_words:expr;)*) => {$(
        impl<$($generics)*> sealed::Input for $rust {
            type At<'a> = Self;
            const WANTED: Wanted = Wanted::Number($scalar);

            #[inline]
            fn into_argument<'a>(input: Self::At<'a>) -> Argument<'a> {
                Number::from_words($scalar, $to_words(input)).into()
            }

            fn from_argument<'a>(argument: &'a mut Argument) -> Option<Self::At<'a>> {
                number_of(argument).map($from_words)
            }
        }

        impl<$($generics)*> sealed::Returned for $rust {
            const WANTED: Wanted = Wanted::Number($scalar);

            fn into_output(self) -> Output {
                Number::from_words($scalar, $to_words(self)).into()
            }

            #[inline]
            fn from_output(output: Output) -> Option<Self> {
                if let Output::Number(number) = output { Some(number.to_words().1).map($from_words) } else { None }
            }
        }
    )*};
}

numbers! {
    [T: Element] T = T::SCALAR, T::to_words, T::from_words;
    [T] *const T = Scalar::Pointer, |pointer: Self| [pointer.expose_provenance() as u64, 0],
        |[address, _]: [u64; 2]| std::ptr::with_exposed_provenance(address as usize);
    [T] *mut T = Scalar::Pointer, |pointer: Self| [pointer.expose_provenance() as u64, 0],
        |[address, _]: [u64; 2]| std::ptr::with_exposed_provenance_mut(address as usize);
}

macro_rules! views {
    ($($view:ident $is_mutable:literal $lend:ident),*) => {$(
        impl<T: Element> sealed::Input for $view<'_, T> {
            type At<'a> = $view<'a, T>;
            const WANTED: Wanted = Wanted::Buffer { element: T::SCALAR, is_mutable: $is_mutable };

            fn into_argument<'a>(input: Self::At<'a>) -> Argument<'a> {
                input.into()
            }

            fn from_argument<'a>(argument: &'a mut Argument) -> Option<Self::At<'a>> {
                if let Argument::View(view) = argument { view.$lend() } else { None }
            }
        }
    )*};
}

views!(View false view, ViewMut true view_mut);

impl<T: Element> sealed::Returned for Tensor<T> {
    const WANTED: Wanted = Wanted::Buffer { element: T::SCALAR, is_mutable: true };

    fn into_output(self) -> Output {
        self.into()
    }

    fn from_output(output: Output) -> Option<Self> {
        if let Output::Buffer(buffer) = output { buffer.into_tensor() } else { None }
    }
}

impl<T: sealed::Input> sealed::Arguments for T {
    type At<'a> = <T as sealed::Input>::At<'a>;

    fn list() -> sealed::List {
        <(T,) as sealed::Arguments>::list()
    }

    fn pass<U>(argument: <T as sealed::Input>::At<'_>, call: impl FnOnce(&mut [Argument]) -> U) -> U {
        call(&mut [T::into_argument(argument)])
    }
}

impl<T: sealed::Returned> sealed::Results for T {
    fn list() -> sealed::List {
        <(T,) as sealed::Results>::list()
    }

    fn into_outputs(self) -> Outputs {
        (self,).into_outputs()
    }

    fn from_outputs(outputs: Outputs) -> Self {
        <(T,)>::from_outputs(outputs).0
    }
}

impl<R: sealed::Results> sealed::HostResult for R {
    type Results = R;

    fn into_result(self) -> Result<R, HostError> {
        Ok(self)
    }
}

impl<R: Results, E: Into<HostError>> sealed::HostResult for Result<R, E> {
    type Results = R;

    fn into_result(self) -> Result<R, HostError> {
        self.map_err(E::into)
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($others:ident)*) => { tuples!(@one $first $($others)*); tuples!($($others)*); };
    (@one $($T:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($T: sealed::Input),*> sealed::Arguments for ($($T,)*) {
            type At<'a> = ($(<$T as sealed::Input>::At<'a>,)*);

            fn list() -> sealed::List {
                vec![$(($T::WANTED, type_name::<$T>())),*]
            }

            fn pass<T>(($($T,)*): Self::At<'_>, call: impl FnOnce(&mut [Argument]) -> T) -> T {
                call(&mut [$($T::into_argument($T)),*])
            }
        }

        #[allow(non_snake_case, unused, clippy::unused_unit)]
        impl<$($T: sealed::Returned),*> sealed::Results for ($($T,)*) {
            fn list() -> sealed::List {
                vec![$(($T::WANTED, type_name::<$T>())),*]
            }

            fn into_outputs(self) -> Outputs {
                let ($($T,)*) = self;
                smallvec![$($T.into_output()),*]
            }

            fn from_outputs(outputs: Outputs) -> Self {
                let mut outputs = outputs.into_iter();
                ($(outputs.next().and_then($T::from_output).expect(CHECKED),)*)
            }
        }

        /// The first bound tells the types, and the second that a view may have any lifetime.
        #[allow(non_snake_case, unused, clippy::too_many_arguments)]
        impl<F, R: HostResult, $($T: sealed::Input),*> sealed::HostFunction<($($T,)*), R> for F
        where
            F: Fn($($T),*) -> R,
            F: for<'a> Fn($(<$T as sealed::Input>::At<'a>),*) -> R + Send + Sync + 'static,
        {
            fn into_host(self) -> Host {
                fn call<R, $($T),*>(function: impl Fn($($T),*) -> R, $($T: $T),*) -> R {
                    function($($T),*)
                }
                let wanted = RustSignature::of::<($($T,)*), R::Results>();
                Host::new(Some(wanted), move |signature, arguments| {
                    refuse_constants(signature, arguments)?;
                    let mut arguments = arguments.iter_mut();
                    $(let $T = arguments.next().and_then($T::from_argument).expect(CHECKED);)*
                    let results = call::<R, $(<$T as sealed::Input>::At<'_>),*>(&self, $($T),*).into_result()?;
                    Ok(sealed::Results::into_outputs(results))
                })
            }
        }
    };
}

tuples!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11);
