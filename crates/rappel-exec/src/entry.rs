//! Calling a program's entry point.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{fmt, mem, ptr};

use rappel_codegen::EntryType;
use rappel_llvm::Type;

use crate::api::c_string;
use crate::module::present;
use crate::{Code, Error, Jit, Module, Result};

/// The types that an entry point may return.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Scalar {
    Void,
    I32,
    I64,
    F32,
    F64,
}

/// What an entry point has returned.
#[derive(Clone, Copy, PartialEq, Debug)]
#[allow(missing_docs)]
pub enum Returned {
    Nothing,
    Integer(i64),
    Float(f64),
}

/// A function that takes nothing, or C's `argc` and `argv`.
pub struct Entry {
    name: String,
    /// Whether it takes `argc` and `argv`.
    pub takes_arguments: bool,
    /// What it returns.
    pub result: Scalar,
}

impl Code {
    /// Checks that the function can be an entry point, and makes it one even if it is private.
    pub fn entry(&mut self, name: &str) -> Result<Entry> {
        let found = match self {
            Self::Llvm(module) => module.expose_entry(&c_string(name)?),
            Self::Own(image) => image.expose(name.as_bytes()),
        };
        let unfit = |problem: &str| Error::Other(format!("cannot run `@{name}`: {problem}"));
        let found = found.ok_or_else(|| unfit("the file does not define such a function"))?;
        let takes_arguments =
            found.takes_arguments.ok_or_else(|| unfit("it must take no arguments, or C's `argc` and `argv`"))?;
        let result = RESULTS.iter().find(|known| known.1 == found.result);
        let result = result.ok_or_else(|| unfit("it must return nothing, or one i32, i64, f32 or f64"))?.0;
        Ok(Entry { name: name.into(), takes_arguments, result })
    }
}

/// Each with its type, and LLVM's name for that.
const RESULTS: [(Scalar, Type, &str); 5] = [
    (Scalar::Void, Type::VOID, "void"),
    (Scalar::I32, Type::I32, "i32"),
    (Scalar::I64, Type::I64, "i64"),
    (Scalar::F32, Type::FLOAT, "float"),
    (Scalar::F64, Type::DOUBLE, "double"),
];

impl Module {
    /// A result that no entry point may have is given as a pointer.
    pub(crate) fn expose_entry(&mut self, name: &CStr) -> Option<EntryType> {
        let api = self.api;
        unsafe {
            let function = present((api.GetNamedFunction)(self.handle, name.as_ptr()));
            let function = function.filter(|&function| (api.IsDeclaration)(function) == 0)?;
            let (ty, spell) = ((api.GlobalGetValueType)(function), |ty| api.take_text((api.PrintTypeToString)(ty)));
            let mut parameters = vec![ptr::null_mut(); (api.CountParamTypes)(ty) as usize];
            (api.GetParamTypes)(ty, parameters.as_mut_ptr());
            let parameters: Vec<_> = parameters.into_iter().map(spell).collect();
            let takes_arguments =
                (parameters.is_empty() || parameters == ["i32", "ptr"]).then_some(!parameters.is_empty());
            let result = spell((api.GetReturnType)(ty));
            let result = RESULTS.iter().find(|known| known.2 == result).map_or(Type::PTR, |known| known.1);
            self.expose(function);
            Some(EntryType { takes_arguments, result })
        }
    }
}

impl Jit {
    /// Calls an entry point. `arguments` are its `argv`, if it takes one.
    ///
    /// # Safety
    /// `entry` must be of this JIT's module, whose code must be sound.
    pub unsafe fn call(&self, entry: &Entry, arguments: &[CString]) -> Result<Returned> {
        let address = self.address(&entry.name)?;
        // A program may change its arguments, and keep them until the process ends.
        let argv = arguments.iter().map(|argument| argument.clone().into_raw()).chain([ptr::null_mut()]);
        let argv = entry.takes_arguments.then(|| &mut *Vec::from_iter(argv).leak());
        // SAFETY: `Code::entry` has read the function's type.
        Ok(unsafe {
            match entry.result {
                Scalar::Void => {
                    invoke::<()>(address, argv);
                    Returned::Nothing
                }
                Scalar::I32 => Returned::Integer(invoke::<i32>(address, argv).into()),
                Scalar::I64 => Returned::Integer(invoke(address, argv)),
                Scalar::F32 => Returned::Float(invoke::<f32>(address, argv).into()),
                Scalar::F64 => Returned::Float(invoke(address, argv)),
            }
        })
    }
}

unsafe fn invoke<R>(address: *const c_void, argv: Option<&mut [*mut c_char]>) -> R {
    type Main<R> = extern "C" fn(c_int, *mut *mut c_char) -> R;
    unsafe {
        match argv {
            Some(argv) => mem::transmute::<*const c_void, Main<R>>(address)(argv.len() as c_int - 1, argv.as_mut_ptr()),
            None => mem::transmute::<*const c_void, extern "C" fn() -> R>(address)(),
        }
    }
}

/// As MLIR spells it.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
