//! The host functions of one module, and how they get on with the garbage collector.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySet, PyWeakrefReference};
use pyo3::{PyTraverseError, PyVisit};
use rappel::Session;

use crate::host_call;

/// The collector breaks a cycle by clearing its objects, and to call a cleared function crashes the interpreter. The
/// module's destructors run only after that, so they must then be kept from the functions.
pub struct Hosts {
    functions: Vec<Arc<Py<PyAny>>>,
    /// Nothing else holds it, so `weak_witness` is dead once the collector has found the module to be garbage.
    witness: Py<PySet>,
    weak_witness: Py<PyWeakrefReference>,
    are_collected: Arc<AtomicBool>,
}

impl Hosts {
    pub fn define(session: &Session, by_name: &Bound<PyDict>) -> PyResult<Self> {
        let (mut functions, are_collected) = (Vec::new(), Arc::new(AtomicBool::new(false)));
        for (name, function) in by_name {
            let name: String = name.extract()?;
            if !function.is_callable() {
                return Err(PyTypeError::new_err(format!("the host function @{name} is not callable")));
            }
            let (function, is_collected) = (Arc::new(function.unbind()), are_collected.clone());
            functions.push(function.clone());
            session.define_dynamic(&name.clone(), move |signature, arguments| {
                if is_collected.load(Ordering::Relaxed) {
                    return Err("it has been collected as garbage".into());
                }
                let outputs = Python::try_attach(|py| host_call::call(function.bind(py), &name, signature, arguments));
                Ok(outputs.ok_or("the interpreter has ended")??)
            });
        }
        let witness = PySet::empty(by_name.py())?;
        let weak_witness = PyWeakrefReference::new(&witness)?.unbind();
        Ok(Self { functions, witness: witness.unbind(), weak_witness, are_collected })
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.witness)?;
        self.functions.iter().try_for_each(|function| visit.call(&**function))
    }

    /// To be called before the module's destructors run.
    pub fn bar_if_collected(&self, py: Python) {
        self.are_collected.store(self.weak_witness.bind(py).upgrade().is_none(), Ordering::Relaxed);
    }
}
