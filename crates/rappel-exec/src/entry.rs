//! Calling a program's entry point.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{fmt, mem, ptr};

use crate::api::c_string;
use crate::module::present;
use crate::{Error, Jit, Module, Result};

/// The name that [`Module::set_atexit_apart`] gives to `atexit`.
pub const OWN_ATEXIT: &str = "rappel.atexit";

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
    name: CString,
    /// Whether it takes `argc` and `argv`.
    pub takes_arguments: bool,
    /// What it returns.
    pub result: Scalar,
}

impl Module {
    /// Renames `atexit`. Under that name the JIT has a function of its own, whose handlers C's `exit` does not call.
    pub fn set_atexit_apart(&mut self) {
        if let Some(function) = present(unsafe { (self.api.GetNamedFunction)(self.handle, c"atexit".as_ptr()) }) {
            unsafe { (self.api.SetValueName2)(function, OWN_ATEXIT.as_ptr().cast(), OWN_ATEXIT.len()) };
        }
    }

    /// The names of the functions that the module declares and does not define.
    pub fn declarations(&self) -> impl Iterator<Item = String> {
        let (api, functions) = (self.api, self.list(self.api.GetFirstFunction, self.api.GetNextFunction));
        let declared = functions.filter(|&function| unsafe { (api.IsDeclaration)(function) } != 0);
        declared
            .map(|function| unsafe { CStr::from_ptr((api.GetValueName2)(function, &mut 0)) }.to_string_lossy().into())
    }

    /// Checks that the function can be an entry point, and makes it one even if it is private.
    pub fn entry(&mut self, name: &str) -> Result<Entry> {
        let api = self.api;
        let unfit = |problem: &str| Error::Other(format!("cannot run `@{name}`: {problem}"));
        unsafe {
            let function = present((api.GetNamedFunction)(self.handle, c_string(name)?.as_ptr()));
            let function = function.filter(|&function| (api.IsDeclaration)(function) == 0);
            let function = function.ok_or_else(|| unfit("the file does not define such a function"))?;
            let (ty, spell) = ((api.GlobalGetValueType)(function), |ty| api.take_text((api.PrintTypeToString)(ty)));
            let mut parameters = vec![ptr::null_mut(); (api.CountParamTypes)(ty) as usize];
            (api.GetParamTypes)(ty, parameters.as_mut_ptr());
            let parameters: Vec<_> = parameters.into_iter().map(spell).collect();
            if !parameters.is_empty() && parameters != ["i32", "ptr"] {
                return Err(unfit("it must take no arguments, or C's `argc` and `argv`"));
            }
            let result = match &*spell((api.GetReturnType)(ty)) {
                "void" => Scalar::Void,
                "i32" => Scalar::I32,
                "i64" => Scalar::I64,
                "float" => Scalar::F32,
                "double" => Scalar::F64,
                _ => return Err(unfit("it must return nothing, or one i32, i64, f32 or f64")),
            };
            Ok(Entry { name: self.expose(function), takes_arguments: !parameters.is_empty(), result })
        }
    }
}

impl Jit {
    /// Calls an entry point. `arguments` are its `argv`, if it takes one.
    ///
    /// # Safety
    /// `entry` must be of this JIT's module, whose code must be sound.
    pub unsafe fn call(&self, entry: &Entry, arguments: &[CString]) -> Result<Returned> {
        let address = self.look_up(&entry.name)?;
        // A program may change its arguments, and keep them until the process ends.
        let argv = arguments.iter().map(|argument| argument.clone().into_raw()).chain([ptr::null_mut()]);
        let argv = entry.takes_arguments.then(|| &mut *Vec::from_iter(argv).leak());
        // SAFETY: `Module::entry` has read the function's type.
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
