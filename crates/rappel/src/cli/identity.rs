//! What the program calls itself, which is not `rappel` in one that is built on the library.

use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub struct Identity {
    pub name: &'static str,
    pub version: &'static str,
}

static IDENTITY: OnceLock<Identity> = OnceLock::new();

impl Identity {
    pub fn adopt(self) {
        IDENTITY.get_or_init(|| self);
    }

    /// The one that was adopted, or else the name of the executable. A link such as `mlir-opt` does not change that.
    pub fn current() -> Self {
        *IDENTITY.get_or_init(|| {
            let file = std::env::current_exe().unwrap_or_default();
            let name = file.file_name().map_or("rappel", |name| name.to_string_lossy().into_owned().leak());
            Self { name, version: concat!("(Rappel ", env!("CARGO_PKG_VERSION"), ")") }
        })
    }
}
