//! What only the whole module can settle, from its fragments in their order.

use std::num::NonZeroU32;

use hashbrown::{HashMap, HashSet};

use crate::fragment::Request;
use crate::metadata::Handle;
use crate::{
    Attributes, Bytes, Context, Fragment, Function, GlobalHeader, Initializer, Linkage, Node, Refusal, Selection, Sink,
    Str, StructorList, Symbol, Type, TypeKind, Value, Variable,
};

/// All of a module but its functions, variables and aliases, which a [`Sink`] has got one by one.
#[derive(Default)]
#[non_exhaustive]
pub struct Module<'a> {
    /// The name of the file that it came from.
    pub source_filename: &'a [u8],
    /// The comdats that globals may name.
    pub comdats: Vec<(Str, Selection)>,
    /// The lines of module-level assembly.
    pub assembly: Vec<Str>,
    /// The lists of nodes that have a name. The module's flags are one.
    pub named_metadata: Vec<(Str, Vec<Node>)>,
    /// By key, the numbers of the [keyed](Node::keyed) nodes.
    pub node_numbers: Vec<Option<NonZeroU32>>,
    lent: HashMap<u32, &'a [u8]>,
    final_names: HashMap<Symbol, Symbol>,
}

impl<'a> Module<'a> {
    /// Merges the fragments, and hands `sink` what they asked for and none of them defines.
    pub fn merge(llvm: &Context, fragments: &[Fragment], sink: &mut impl Sink) -> Result<Self, Refusal> {
        let defined = fragments.iter().flat_map(|fragment| &fragment.symbols).copied();
        let (mut taken, mut shared) = (defined.clone().collect(), Fragment::default());
        add_requests(llvm, fragments, &mut taken, &mut shared);
        add_structors(llvm, fragments, &mut shared);
        shared.hand_over(llvm, None, sink).map_err(|refused| refused.0)?;
        Ok(Self {
            comdats: fragments.iter().flat_map(|fragment| &fragment.comdats).copied().collect(),
            assembly: fragments.iter().flat_map(|fragment| &fragment.assembly).copied().collect(),
            named_metadata: named_metadata(llvm, fragments),
            final_names: final_names(llvm, defined.chain(shared.symbols), taken),
            ..Self::default()
        })
    }

    /// Says what [`Bytes::Lent`] with this key stands for.
    pub fn lend(&mut self, key: u32, bytes: &'a [u8]) {
        self.lent.insert(key, bytes);
    }

    /// A run of bytes, and how often it is repeated.
    pub fn bytes<'b>(&'b self, llvm: &'b Context, bytes: Bytes) -> (&'b [u8], u64) {
        match bytes {
            Bytes::Lent(key) => (self.lent[&key], 1),
            Bytes::Repeated { pattern, copies } => (llvm.bytes(pattern), copies),
        }
    }

    /// What a [fresh](Context::fresh_symbol) symbol is called in the output. Any other keeps its name.
    pub fn final_name(&self, symbol: Symbol) -> Symbol {
        self.final_names.get(&symbol).copied().unwrap_or(symbol)
    }

    /// The [numbered](Node::numbered) node that a [keyed](Node::keyed) one stands for. Any other stands for itself.
    #[inline]
    pub fn resolve(&self, node: Node) -> Option<Node> {
        let Handle::Keyed(key) = node.handle() else { return Some(node) };
        self.node_numbers.get(key as usize)?.map(Node::numbered)
    }
}

fn final_names(
    llvm: &Context,
    symbols: impl Iterator<Item = Symbol>,
    mut taken: HashSet<Symbol>,
) -> HashMap<Symbol, Symbol> {
    let mut suffixes = (0u64..).map(|number| format!(".{number}"));
    let name = |fresh| {
        let mut names = suffixes.by_ref().map(|end| llvm.symbol([llvm.symbol_name(fresh), end.as_bytes()].concat()));
        Some((fresh, names.find(|&name| taken.insert(name))?))
    };
    symbols.filter(|symbol| llvm.symbols.get(symbol.0).is_generated).filter_map(name).collect()
}

fn add_requests(llvm: &Context, fragments: &[Fragment], taken: &mut HashSet<Symbol>, shared: &mut Fragment) {
    let requests = fragments.iter().flat_map(|fragment| &fragment.requests);
    for request in requests.filter(|request| taken.insert(request.name())) {
        match *request {
            Request::Variable(ref variable) => shared.add_variable(Variable::clone(variable)),
            Request::Function { name, signature, attributes } => {
                let TypeKind::Function { result, parameters, is_variadic } = signature.kind(llvm) else { continue };
                let mut function = Function::default();
                function.reset(0, name, *result);
                (function.is_variadic, function.attributes) = (*is_variadic, attributes);
                parameters.iter().for_each(|&ty| _ = function.add_parameter(ty, Attributes::NONE));
                shared.add_function(function);
            }
        }
    }
}

fn add_structors(llvm: &Context, fragments: &[Fragment], shared: &mut Fragment) {
    for &list in StructorList::ALL {
        let mut parts = fragments.iter().flat_map(|fragment| &fragment.structors).filter(|part| part.0 == list);
        let entry_type = llvm.struct_type(&[Type::I32, llvm.code_pointer, Type::PTR]);
        let entries: Vec<Value> = parts
            .clone()
            .flat_map(|part| &part.1)
            .map(|entry| vec![Value::i32(entry.priority), llvm.function_address(entry.function), entry.data])
            .map(|fields| llvm.aggregate(entry_type, fields))
            .collect();
        if parts.next().is_some() {
            let header =
                GlobalHeader { linkage: Linkage::Appending, ..GlobalHeader::named(llvm.symbol(list.keyword())) };
            let ty = llvm.array_type(entries.len() as u64, entry_type);
            let initializer = Initializer::Value(llvm.aggregate(ty, entries));
            let address_space = llvm.target.stated_layout.global_space;
            shared.add_variable(Variable { header, ty, initializer, address_space, ..Variable::default() });
        }
    }
}

fn named_metadata(llvm: &Context, fragments: &[Fragment]) -> Vec<(Str, Vec<Node>)> {
    let (mut lists, mut places) = (Vec::<(Str, Vec<Node>)>::new(), HashMap::new());
    let flags_name = llvm.string("llvm.module.flags");
    let flags = fragments.iter().flat_map(|fragment| &fragment.module_flags).map(|flag| (flags_name, Some(flag.1)));
    for (name, node) in flags.chain(fragments.iter().flat_map(|fragment| &fragment.named_metadata).copied()) {
        let place = *places.entry(name).or_insert_with(|| {
            lists.push((name, Vec::new()));
            lists.len() - 1
        });
        lists[place].1.extend(node);
    }
    lists
}
