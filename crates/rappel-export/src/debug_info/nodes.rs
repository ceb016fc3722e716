//! The fields of the LLVM node that each `#llvm.di_*` attribute becomes.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info as di;
use rappel_dialects::llvm::debug_info::dwarf::{self, EmissionKind, Vocabulary};

use super::graph::Graph;
use super::{column_or_zero, expression, rules};
use crate::ll::{Metadata, NodeSpec, Sink};

/// `DIFlagStaticMember`. In DWARF 5 such a member has the tag of a variable, and LLVM insists on the flag.
const STATIC_MEMBER: u32 = 1 << 12;

/// The fields of one node. Each method leaves its field out if the value is LLVM's default.
struct Fields<'a> {
    graph: &'a Graph<'a>,
    attr: Attr,
    list: SmallVec<[(&'static str, Metadata<'a>); 16]>,
    /// The fields that are lists of nodes.
    tuples: SmallVec<[(&'static str, &'a [Attr]); 2]>,
}

pub(super) fn define(graph: &Graph, attr: Attr, sink: &mut impl Sink) -> Result<()> {
    let (ctx, llvm, mut f) =
        (graph.ctx, graph.llvm, Fields { graph, attr, list: SmallVec::new(), tuples: SmallVec::new() });
    let Some(node) = graph.node(attr) else { return Ok(()) };
    if let Some(di::Annotation { name, value }) = attr.get(ctx) {
        sink.node(llvm, node, false, NodeSpec::Tuple(&[name, value].map(|text| Metadata::String(text.bytes(ctx)))));
        return Ok(());
    }
    let (kind, is_distinct) = if di::is_type(ctx, attr) {
        f.of_type()?
    } else if di::is_scope(ctx, attr) {
        f.of_scope()
    } else {
        f.of_entity()?
    };
    let children = |attrs: &[Attr]| attrs.iter().map(|&child| f.child(Some(child))).collect::<SmallVec<[_; 8]>>();
    let tuples: SmallVec<[_; 2]> = f.tuples.iter().map(|&(name, attrs)| (name, children(attrs))).collect();
    let mut fields = SmallVec::<[_; 16]>::from_slice(&f.list);
    fields.extend(tuples.iter().map(|(name, children)| (*name, Metadata::Tuple(children))));
    sink.node(llvm, node, is_distinct, NodeSpec::Special(kind, &fields));
    Ok(())
}

impl<'a> Fields<'a> {
    fn of_type(&mut self) -> Result<(&'static str, bool)> {
        let (ctx, attr) = (self.graph.ctx, self.attr);
        Ok(if let Some(ty) = attr.get::<di::DerivedType>(ctx) {
            self.tag(ty.tag).text("name", ty.name).required("baseType", ty.base_type);
            self.number("size", ty.size_in_bits).number("align", ty.align_in_bits).number("offset", ty.offset_in_bits);
            self.number("flags", if rules::tag_name(ty.tag) == "variable" { STATIC_MEMBER } else { 0 });
            self.list
                .extend(ty.dwarf_address_space.map(|space| ("dwarfAddressSpace", Metadata::Unsigned(space.into()))));
            self.node("extraData", ty.extra_data);
            ("DIDerivedType", false)
        } else if let Some(ty) = attr.get::<di::SubroutineType>(ctx) {
            self.constant("cc", &dwarf::CONVENTIONS, ty.calling_convention).tuples.push(("types", ty.types));
            ("DISubroutineType", false)
        } else if let Some(ty) = attr.get::<di::CompositeType>(ctx) {
            self.tag(ty.tag).text("name", ty.name).node("scope", ty.scope).place(ty.file, ty.line);
            self.node("baseType", ty.base_type)
                .number("size", ty.size_in_bits)
                .number("align", ty.align_in_bits as u32);
            self.number("flags", ty.flags).nodes("elements", ty.elements);
            self.computed("dataLocation", ty.data_location)?.computed("associated", ty.associated)?;
            self.computed("allocated", ty.allocated)?.computed("rank", ty.rank)?;
            let tag = rules::tag_name(ty.tag);
            ("DICompositeType", matches!(tag, "structure_type" | "class_type" | "union_type" | "enumeration_type"))
        } else if let Some(ty) = attr.get::<di::BasicType>(ctx) {
            self.tag(ty.tag).text("name", ty.name).number("size", ty.size_in_bits);
            self.constant("encoding", &dwarf::ENCODINGS, ty.encoding);
            ("DIBasicType", false)
        } else {
            let ty: di::StringType = attr.get(ctx).unwrap_or_default();
            self.text("name", ty.name).node("stringLength", ty.string_length);
            self.computed("stringLengthExpression", ty.string_length_exp)?;
            self.computed("stringLocationExpression", ty.string_location_exp)?;
            self.number("size", ty.size_in_bits).number("align", ty.align_in_bits);
            self.constant("encoding", &dwarf::ENCODINGS, ty.encoding);
            ("DIStringType", false)
        })
    }

    fn of_scope(&mut self) -> (&'static str, bool) {
        let (ctx, attr) = (self.graph.ctx, self.attr);
        if let Some(function) = attr.get::<di::Subprogram>(ctx) {
            self.text("name", function.name).text("linkageName", function.linkage_name).node("scope", function.scope);
            self.place(function.file, function.line).node("type", function.ty).number("scopeLine", function.scope_line);
            self.put("spFlags", Metadata::Unsigned(function.subprogram_flags.into()))
                .node("unit", function.compile_unit);
            self.nodes("retainedNodes", function.retained_nodes).nodes("annotations", function.annotations);
            ("DISubprogram", rules::is_definition(function))
        } else if let Some(block) = attr.get::<di::LexicalBlock>(ctx) {
            self.node("scope", block.scope)
                .place(block.file, block.line)
                .number("column", column_or_zero(block.column));
            ("DILexicalBlock", true)
        } else if let Some(block) = attr.get::<di::LexicalBlockFile>(ctx) {
            self.node("scope", block.scope).node("file", block.file);
            self.put("discriminator", Metadata::Unsigned(block.discriminator.into()));
            ("DILexicalBlockFile", true)
        } else if let Some(di::File { name, directory }) = attr.get(ctx) {
            self.put("filename", Metadata::String(name.bytes(ctx)))
                .put("directory", Metadata::String(directory.bytes(ctx)));
            ("DIFile", false)
        } else if let Some(space) = attr.get::<di::Namespace>(ctx) {
            self.text("name", space.name).required("scope", space.scope).flag("exportSymbols", space.export_symbols);
            ("DINamespace", false)
        } else if let Some(module) = attr.get::<di::SourceModule>(ctx) {
            self.required("scope", module.scope).text("name", module.name).text("configMacros", module.config_macros);
            self.text("includePath", module.include_path).text("apinotes", module.apinotes);
            self.place(module.file, module.line).flag("isDecl", module.is_decl);
            ("DIModule", false)
        } else if let Some(block) = attr.get::<di::CommonBlock>(ctx) {
            self.node("scope", block.scope).node("declaration", block.decl).text("name", block.name);
            self.place(block.file, block.line);
            ("DICommonBlock", false)
        } else {
            let unit: di::CompileUnit = attr.get(ctx).unwrap_or_default();
            let emission = match unit.emission_kind {
                EmissionKind::None => "NoDebug",
                EmissionKind::Full => "FullDebug",
                kind => kind.keyword(),
            };
            self.constant("language", &dwarf::LANGUAGES, unit.source_language).node("file", unit.file);
            self.text("producer", unit.producer).flag("isOptimized", unit.is_optimized);
            self.text("splitDebugFilename", unit.split_debug_filename).put("emissionKind", Metadata::Keyword(emission));
            self.put("nameTableKind", Metadata::Keyword(unit.name_table_kind.keyword()));
            if let globals @ [_, ..] = self.graph.globals_of(attr) {
                self.put("globals", Metadata::Tuple(globals));
            }
            ("DICompileUnit", true)
        }
    }

    fn of_entity(&mut self) -> Result<(&'static str, bool)> {
        let (ctx, attr) = (self.graph.ctx, self.attr);
        Ok(if let Some(variable) = attr.get::<di::LocalVariable>(ctx) {
            self.text("name", variable.name).number("arg", variable.arg).node("scope", variable.scope);
            self.place(variable.file, variable.line).node("type", variable.ty);
            self.number("flags", variable.flags).number("align", variable.align_in_bits);
            ("DILocalVariable", false)
        } else if let Some(variable) = attr.get::<di::GlobalVariable>(ctx) {
            self.text("name", variable.name).text("linkageName", variable.linkage_name).node("scope", variable.scope);
            self.place(Some(variable.file), variable.line)
                .node("type", variable.ty)
                .flag("isLocal", variable.is_local_to_unit);
            self.put("isDefinition", Metadata::Bool(variable.is_defined)).number("align", variable.align_in_bits);
            ("DIGlobalVariable", true)
        } else if let Some(di::GlobalVariableExpression { var, expr }) = attr.get(ctx) {
            let node = expression::convert(ctx, self.graph.llvm, expr, Some(var))?;
            self.node("var", var).put("expr", node.into());
            ("DIGlobalVariableExpression", false)
        } else if let Some(label) = attr.get::<di::Label>(ctx) {
            self.node("scope", label.scope).put("name", Metadata::String(label.name.unwrap_or_default().bytes(ctx)));
            self.required("file", label.file).put("line", Metadata::Unsigned(label.line.into()));
            ("DILabel", false)
        } else if let Some(import) = attr.get::<di::ImportedEntity>(ctx) {
            self.tag(import.tag).text("name", import.name).node("scope", import.scope).node("entity", import.entity);
            self.place(import.file, import.line).nodes("elements", import.elements);
            ("DIImportedEntity", false)
        } else {
            // The two kinds of subrange have the same parameters.
            let is_generic = attr.is::<di::GenericSubrange>(ctx);
            for (name, &bound) in
                ["count", "lowerBound", "upperBound", "stride"].into_iter().zip(ctx.record_params(attr))
            {
                match bound.and_then(|bound| bound.as_int(ctx)) {
                    Some(number) if !is_generic => self.put(name, Metadata::Int(number)),
                    _ if bound.is_some_and(|bound| di::is_variable(ctx, bound)) => self.node(name, bound),
                    _ => self.computed(name, bound.filter(|bound| bound.is::<di::Expression>(ctx)))?,
                };
            }
            (if is_generic { "DIGenericSubrange" } else { "DISubrange" }, false)
        })
    }

    fn put(&mut self, name: &'static str, value: Metadata<'a>) -> &mut Self {
        self.list.push((name, value));
        self
    }

    fn put_if(&mut self, is_wanted: bool, name: &'static str, value: Metadata<'a>) -> &mut Self {
        if is_wanted { self.put(name, value) } else { self }
    }

    fn number(&mut self, name: &'static str, number: impl Into<u64>) -> &mut Self {
        let number = number.into();
        self.put_if(number != 0, name, Metadata::Unsigned(number))
    }

    fn flag(&mut self, name: &'static str, is_set: bool) -> &mut Self {
        self.put_if(is_set, name, Metadata::Bool(true))
    }

    fn text(&mut self, name: &'static str, text: impl Into<Option<Name>>) -> &mut Self {
        let text = text.into().unwrap_or_default().bytes(self.graph.ctx);
        self.put_if(!text.is_empty(), name, Metadata::String(text))
    }

    fn constant(&mut self, name: &'static str, vocabulary: &'static Vocabulary, code: u32) -> &mut Self {
        self.put_if(code != 0, name, vocabulary.name(code).map_or(Metadata::Unsigned(code.into()), Metadata::Keyword))
    }

    fn tag(&mut self, tag: u32) -> &mut Self {
        self.constant("tag", &dwarf::TAGS, tag)
    }

    fn place(&mut self, file: Option<Attr>, line: u32) -> &mut Self {
        self.node("file", file).number("line", line)
    }

    fn child(&self, child: Option<Attr>) -> Metadata<'a> {
        child.and_then(|child| self.graph.child(self.attr, child)).into()
    }

    fn node(&mut self, name: &'static str, child: impl Into<Option<Attr>>) -> &mut Self {
        let child = self.child(child.into());
        self.put_if(child != Metadata::Null, name, child)
    }

    /// A field that must be spelled even if it is null.
    fn required(&mut self, name: &'static str, child: Option<Attr>) -> &mut Self {
        self.put(name, self.child(child))
    }

    fn nodes(&mut self, name: &'static str, children: &'a [Attr]) -> &mut Self {
        self.tuples.extend(Some((name, children)).filter(|_| !children.is_empty()));
        self
    }

    fn computed(&mut self, name: &'static str, attr: Option<Attr>) -> Result<&mut Self> {
        if attr.is_some() {
            self.put(name, expression::convert(self.graph.ctx, self.graph.llvm, attr, None)?.into());
        }
        Ok(self)
    }
}
