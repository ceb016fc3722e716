//! Running a line at a time. Each becomes a module of one session.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicI64, Ordering};

use rappel::{Builder, Compiler, Options, Program, Session};

use crate::generate::Generator;
use crate::{Error, syntax};

pub struct Repl {
    compiler: Compiler,
    session: Session,
    generator: Generator,
    /// The latest of each name. An older one stays in memory for as long as a function calls it.
    definitions: HashMap<String, Program>,
}

impl Repl {
    pub fn new(file: &str) -> Self {
        let (session, ticks) = (Session::new(), AtomicI64::new(0));
        session.define("print", print);
        session.define("tick", move || ticks.fetch_add(1, Ordering::Relaxed) + 1);
        Self { compiler: Compiler::new(), session, generator: Generator::new(file), definitions: HashMap::new() }
    }

    pub fn enter(&mut self, number: u32, line: &str) -> Result<(), Error> {
        let Some(statement) = syntax::parse(number, line)? else { return Ok(()) };
        // The prefix keeps the user's names apart from those of the C library.
        let symbol = format!("abacus.{}", statement.defines.unwrap_or_default());
        self.compiler.renew_context();
        let mut module = self.compiler.new_module("line");
        self.generator.add(&mut Builder::new(self.compiler.context(), &mut module), &statement, &symbol)?;
        let program = self.session.add(&self.compiler, &module, &Options::default())?;
        if let Some(name) = statement.defines {
            self.definitions.insert(name.into(), program);
            return Ok(());
        }
        // SAFETY: the generator's code does nothing undefined, and its depth is bounded.
        let value = unsafe { program.typed::<i64, i64>(&symbol) }?.call(0)?;
        print(value).map(drop).map_err(|error| Error { at: None, message: error.to_string() })
    }
}

fn print(value: i64) -> io::Result<i64> {
    writeln!(io::stdout(), "{value}").map(|()| value)
}
