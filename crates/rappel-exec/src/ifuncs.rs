//! LLVM's JIT cannot link an ifunc, so each becomes a function that asks the resolver once and jumps on.

use std::ptr;

use crate::api::c_string;
use crate::{Error, Module, Result};

/// With `thunk`, a `musttail` call passes on whatever arguments there are. `N` stands for the ifunc's number.
const STAND_IN: &str = r#"
@rappel.chosen.N = private global ptr null
declare ptr @rappel.resolver.N()
define void @rappel.ifunc.N(...) noinline optnone "thunk" {
start:
  %known = load atomic ptr, ptr @rappel.chosen.N acquire, align 8
  %is_first = icmp eq ptr %known, null
  br i1 %is_first, label %ask, label %jump
ask:
  %found = call ptr @rappel.resolver.N()
  store atomic ptr %found, ptr @rappel.chosen.N release, align 8
  br label %jump
jump:
  %target = phi ptr [%known, %start], [%found, %ask]
  musttail call void (...) %target(...)
  ret void
}
"#;

impl Module {
    pub(crate) fn replace_ifuncs(&mut self) -> Result<()> {
        let api = self.api;
        let ifuncs: Vec<_> = self.list(api.GetFirstGlobalIFunc, api.GetNextGlobalIFunc).collect();
        if ifuncs.is_empty() {
            return Ok(());
        }
        let text: String = (0..ifuncs.len()).map(|number| STAND_IN.replace('N', &number.to_string())).collect();
        // SAFETY: all handles are of this module's context, and linking consumes the parsed module.
        unsafe {
            let buffer = (api.CreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr(), text.len(), c"ifuncs".as_ptr());
            let mut stand_ins = ptr::null_mut();
            api.attempt(|message| (api.ParseIRInContext)(self.context, buffer, &mut stand_ins, message))
                .map_err(Error::Other)?;
            if (api.LinkModules2)(self.handle, stand_ins) != 0 {
                return Err(Error::Other("the module has a name that starts with `rappel.ifunc.`".into()));
            }
            for (number, ifunc) in ifuncs.into_iter().enumerate() {
                let function = |role| {
                    let name = c_string(&format!("rappel.{role}.{number}"));
                    name.map(|name| (api.GetNamedFunction)(self.handle, name.as_ptr()))
                };
                let (stand_in, resolver) = (function("ifunc")?, function("resolver")?);
                let name = api.name_of(ifunc).to_owned();
                (api.ReplaceAllUsesWith)(resolver, (api.GetGlobalIFuncResolver)(ifunc));
                (api.DeleteFunction)(resolver);
                (api.ReplaceAllUsesWith)(ifunc, stand_in);
                (api.EraseGlobalIFunc)(ifunc);
                (api.SetValueName2)(stand_in, name.as_ptr(), name.count_bytes());
            }
        }
        Ok(())
    }
}
