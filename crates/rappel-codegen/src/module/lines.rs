//! DWARF that names each function and gives the source line of each instruction.

use gimli::write::{
    AttributeValue, Dwarf, FileId, LineProgram, LineString, Range, RangeList, Sections, Unit, UnitEntryId, Writer,
};
use gimli::{DwLang, Encoding, Format, LineEncoding, constants as dw};
use hashbrown::HashMap;
use rappel_llvm::{Metadata, Module, Node, NodeSpec, Refusal};

use super::Routine;
use super::frames::{Written, address, unwritable};
use super::merge::{Merge, Placed};
use super::object::{Identity, Kind};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: 8 };
/// The languages that debuggers treat in a way of their own. They take any other for C.
const LANGUAGES: [DwLang; 15] = [
    dw::DW_LANG_C89,
    dw::DW_LANG_C99,
    dw::DW_LANG_C11,
    dw::DW_LANG_C_plus_plus,
    dw::DW_LANG_C_plus_plus_03,
    dw::DW_LANG_C_plus_plus_11,
    dw::DW_LANG_C_plus_plus_14,
    dw::DW_LANG_Fortran77,
    dw::DW_LANG_Fortran90,
    dw::DW_LANG_Fortran95,
    dw::DW_LANG_Fortran03,
    dw::DW_LANG_Fortran08,
    dw::DW_LANG_Rust,
    dw::DW_LANG_Go,
    dw::DW_LANG_D,
];

/// What is kept of a file, a compile unit, a subprogram or a lexical block. Each has some of the fields.
#[derive(Default)]
pub(super) struct Described {
    /// A unit's is that of what produced it.
    name: Vec<u8>,
    directory: Vec<u8>,
    file: Option<Node>,
    scope: Option<Node>,
    unit: Option<Node>,
    line: u64,
    first_line: u64,
    language: Option<DwLang>,
    is_silent: bool,
}

impl Described {
    pub fn of(spec: NodeSpec) -> Option<Self> {
        let NodeSpec::Special(kind, fields) = spec else { return None };
        let is_kept = match kind {
            "DISubprogram" => fields.iter().any(|field| field.0 == "unit"),
            _ => ["DIFile", "DICompileUnit", "DILexicalBlock", "DILexicalBlockFile"].contains(&kind),
        };
        let mut described = is_kept.then(Self::default)?;
        // DWARF ends a text at a zero.
        let own = |text: &[u8]| text.iter().copied().take_while(|&byte| byte != 0).collect();
        for &field in fields {
            match field {
                ("name" | "filename" | "producer", Metadata::String(text)) => described.name = own(text),
                ("directory", Metadata::String(text)) => described.directory = own(text),
                ("file", Metadata::Node(node)) => described.file = Some(node),
                // Scopes end at the subprogram, whose own may lead back to it.
                ("scope", Metadata::Node(node)) if kind != "DISubprogram" => described.scope = Some(node),
                ("unit", Metadata::Node(node)) => described.unit = Some(node),
                ("line", Metadata::Unsigned(line)) => described.line = line,
                ("scopeLine", Metadata::Unsigned(line)) => described.first_line = line,
                ("language", Metadata::Keyword(word)) => {
                    described.language = LANGUAGES.into_iter().find(|known| known.static_string() == Some(word));
                }
                ("emissionKind", Metadata::Keyword(word)) => described.is_silent = word == "NoDebug",
                _ => {}
            }
        }
        Some(described)
    }
}

struct Nodes<'a> {
    module: &'a Module<'a>,
    known: HashMap<Node, &'a Described>,
}

impl<'a> Nodes<'a> {
    fn get(&self, node: Option<Node>) -> Option<&'a Described> {
        self.known.get(&self.module.resolve(node?)?).copied()
    }
}

pub(super) fn add<'a>(
    merge: &mut Merge,
    functions: &[Placed<Routine>],
    nodes: impl Iterator<Item = &'a (Node, Described)>,
) -> Result<(), Refusal> {
    let nodes = Nodes { module: merge.module, known: nodes.map(|(node, described)| (*node, described)).collect() };
    let (mut units, mut places) = (Vec::new(), HashMap::new());
    for function in functions.iter().filter(|function| function.item.instruction_bytes > 0) {
        let Some(subprogram) = nodes.get(function.item.subprogram) else { continue };
        let Some(unit) = nodes.get(subprogram.unit).filter(|unit| !unit.is_silent) else { continue };
        let place = *places.entry(subprogram.unit).or_insert_with(|| {
            units.push(Compilation::new(&nodes, unit));
            units.len() - 1
        });
        let named = merge.named(function.symbol);
        let entry = units[place].add(function, subprogram);
        let entry = units[place].unit.get_mut(entry);
        if named.name != subprogram.name {
            entry.set(dw::DW_AT_linkage_name, AttributeValue::String(named.name.into()));
        }
        if !named.is_local() {
            entry.set(dw::DW_AT_external, AttributeValue::FlagPresent);
        }
    }
    if units.is_empty() {
        return Ok(());
    }
    let (mut dwarf, mut sections, mut indices) = (Dwarf::new(), Sections::new(Written::default()), HashMap::new());
    units.into_iter().for_each(|unit| _ = dwarf.units.add(unit.finish()));
    dwarf.write(&mut sections).map_err(unwritable)?;
    sections.for_each_mut(|id, written| {
        if written.len() > 0 {
            let index = written.add_to(merge, Identity::named(id.name(), Kind::Description), 1, &indices);
            indices.insert(id, index);
        }
        Ok(())
    })
}

struct Compilation<'a> {
    nodes: &'a Nodes<'a>,
    unit: Unit,
    ranges: Vec<Range>,
    main_file: FileId,
    /// By the scope.
    files: HashMap<Node, FileId>,
}

impl<'a> Compilation<'a> {
    fn new(nodes: &'a Nodes, described: &Described) -> Self {
        let unknown = Described::default();
        let file = nodes.get(described.file).unwrap_or(&unknown);
        let [directory, name] = [&file.directory, &file.name].map(|text| LineString::String(text.clone()));
        let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), directory, None, name, None);
        let main_file = add_file(&mut lines, file);
        let mut unit = Unit::new(ENCODING, lines);
        let root = unit.get_mut(unit.root());
        root.set(dw::DW_AT_language, AttributeValue::Language(described.language.unwrap_or(dw::DW_LANG_C)));
        let texts = [
            (dw::DW_AT_producer, &described.name),
            (dw::DW_AT_name, &file.name),
            (dw::DW_AT_comp_dir, &file.directory),
        ];
        for (attribute, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
            root.set(attribute, AttributeValue::String(text.clone()));
        }
        Self { nodes, unit, ranges: Vec::new(), main_file, files: HashMap::new() }
    }

    fn add(&mut self, function: &Placed<Routine>, subprogram: &Described) -> UnitEntryId {
        let (code, start) = (function.item, address(function.position));
        let (length, file) = (code.instruction_bytes.into(), self.file_of(code.subprogram));
        self.ranges.push(Range::StartLength { begin: start, length });

        self.unit.line_program.begin_sequence(Some(start));
        let first_line = if subprogram.first_line == 0 { subprogram.line } else { subprogram.first_line };
        self.add_row(0, file, first_line, 0);
        let mut is_in_prologue = true;
        for &(offset, location) in code.lines.iter().filter(|row| row.0 < code.instruction_bytes) {
            if is_in_prologue && location.line != 0 {
                (self.unit.line_program.row().prologue_end, is_in_prologue) = (true, false);
            }
            let file = self.file_of(Some(location.scope));
            self.add_row(offset.max(code.prologue_end), file, location.line.into(), location.column.into());
        }
        self.unit.line_program.end_sequence(length);

        let id = self.unit.add(self.unit.root(), dw::DW_TAG_subprogram);
        let entry = self.unit.get_mut(id);
        entry.set(dw::DW_AT_low_pc, AttributeValue::Address(start));
        entry.set(dw::DW_AT_high_pc, AttributeValue::Udata(length));
        entry.set(dw::DW_AT_name, AttributeValue::String(subprogram.name.clone()));
        entry.set(dw::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        entry.set(dw::DW_AT_decl_line, AttributeValue::Udata(subprogram.line));
        id
    }

    fn add_row(&mut self, offset: u32, file: FileId, line: u64, column: u64) {
        let row = self.unit.line_program.row();
        (row.address_offset, row.file, row.line, row.column) = (offset.into(), file, line, column);
        self.unit.line_program.generate_row();
    }

    fn file_of(&mut self, scope: Option<Node>) -> FileId {
        let Self { nodes, unit, main_file, files, .. } = self;
        let Some(scope) = scope else { return *main_file };
        *files.entry(scope).or_insert_with(|| {
            let mut outwards = std::iter::successors(nodes.get(Some(scope)), |inner| nodes.get(inner.scope));
            let file = outwards.find_map(|scope| nodes.get(scope.file));
            file.map_or(*main_file, |file| add_file(&mut unit.line_program, file))
        })
    }

    fn finish(mut self) -> Unit {
        let ranges = self.unit.ranges.add(RangeList(self.ranges));
        self.unit.get_mut(self.unit.root()).set(dw::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        self.unit
    }
}

fn add_file(lines: &mut LineProgram, file: &Described) -> FileId {
    let directory = match &file.directory[..] {
        [] => lines.default_directory(),
        directory => lines.add_directory(LineString::String(directory.into())),
    };
    lines.add_file(LineString::String(file.name.clone()), directory, None)
}
