//! What one thread's items add to the module as a whole.

use crate::{
    Alias, Attributes, Context, Function, Metadata, Node, Refusal, Selection, Sink, Str, Structor, StructorList,
    Symbol, Type, Value, Variable,
};

/// What some items that follow one another define, and what they ask of the module as a whole.
#[derive(Default)]
pub struct Fragment {
    /// Those that the sink has yet to get.
    waiting: Vec<Definition>,
    /// The symbols that the sink has got.
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) requests: Vec<Request>,
    pub(crate) comdats: Vec<(Str, Selection)>,
    pub(crate) assembly: Vec<Str>,
    pub(crate) named_metadata: Vec<(Str, Option<Node>)>,
    /// Each with its key.
    pub(crate) module_flags: Vec<(Str, Node)>,
    pub(crate) structors: Vec<(StructorList, Vec<Structor>)>,
}

enum Definition {
    Function(Box<Function>),
    Variable(Variable),
    Alias(Alias),
}

/// A global that is wanted unless the module has one of its name.
pub(crate) enum Request {
    Function { name: Symbol, signature: Type, attributes: Attributes },
    Variable(Box<Variable>),
}

impl Fragment {
    /// Defines or declares a function.
    pub fn add_function(&mut self, function: Function) {
        self.waiting.push(Definition::Function(Box::new(function)));
    }

    /// Defines or declares a global variable.
    pub fn add_variable(&mut self, variable: Variable) {
        self.waiting.push(Definition::Variable(variable));
    }

    /// Defines an alias or an ifunc.
    pub fn add_alias(&mut self, alias: Alias) {
        self.waiting.push(Definition::Alias(alias));
    }

    /// Defines a comdat, which globals name in their [headers](crate::GlobalHeader).
    pub fn add_comdat(&mut self, name: Str, selection: Selection) {
        self.comdats.push((name, selection));
    }

    /// Adds a line of module-level assembly.
    pub fn add_assembly(&mut self, llvm: &Context, line: &[u8]) {
        self.assembly.push(llvm.string(line));
    }

    /// Appends to a list, which exists even if it gets no entry.
    pub fn add_structors(&mut self, list: StructorList, entries: Vec<Structor>) {
        self.structors.push((list, entries));
    }

    /// Appends to the list `!name`, which exists even if it gets no node.
    pub fn add_named_metadata(&mut self, name: Str, node: impl Into<Option<Node>>) {
        self.named_metadata.push((name, node.into()));
    }

    /// `behavior` is LLVM's number for how linking merges the flag.
    pub fn add_module_flag(&mut self, llvm: &Context, behavior: i32, key: &[u8], value: Metadata) {
        let flag = llvm.tuple(&[Value::i32(behavior).into(), Metadata::String(key), value]);
        self.module_flags.push((llvm.string(key), flag));
    }

    /// The keys of the flags that were added, in order.
    pub fn module_flag_keys(&self) -> impl ExactSizeIterator<Item = Str> {
        self.module_flags.iter().map(|flag| flag.0)
    }

    /// Has the module declare a function, unless it has a global of that name. The first request counts.
    pub fn request_function(&mut self, name: Symbol, signature: Type, attributes: Attributes) {
        let is_repeat = |request: &Request| request.name() == name;
        if !self.requests.iter().rev().take(8).any(is_repeat) {
            self.requests.push(Request::Function { name, signature, attributes });
        }
    }

    /// As [`Fragment::request_function`], for a variable that several fragments may need.
    pub fn request_variable(&mut self, variable: Variable) {
        self.requests.push(Request::Variable(Box::new(variable)));
    }

    /// Hands `sink` the functions, variables and aliases that were added, and last `own`, whose buffers the caller keeps.
    /// A refusal comes with the [id](Function::id) of its function, if it is about one.
    pub fn hand_over(
        &mut self,
        llvm: &Context,
        own: Option<&Function>,
        sink: &mut impl Sink,
    ) -> Result<(), (Refusal, Option<u32>)> {
        for definition in self.waiting.drain(..) {
            let (header, id, outcome) = match &definition {
                Definition::Function(function) => {
                    (&function.header, Some(function.id()), sink.function(llvm, function))
                }
                Definition::Variable(variable) => (&variable.header, None, sink.variable(llvm, variable)),
                Definition::Alias(alias) => (&alias.header, None, sink.alias(llvm, alias)),
            };
            self.symbols.push(header.name);
            outcome.map_err(|refusal| (refusal, id))?;
        }
        let Some(function) = own else { return Ok(()) };
        self.symbols.push(function.header.name);
        sink.function(llvm, function).map_err(|refusal| (refusal, Some(function.id())))
    }
}

impl Request {
    pub(crate) fn name(&self) -> Symbol {
        match self {
            Self::Function { name, .. } => *name,
            Self::Variable(variable) => variable.header.name,
        }
    }
}
