//! Functions and their instructions.

use super::{Text, Writer};
use crate::function::{BlockData, Instruction, chain, within};
use crate::{
    Access, Block, CallSite, Context, Convention, Flags, Function, Operation, Ordering, Str, Type, TypeKind, Value,
};

#[derive(Clone, Copy)]
pub(super) enum Label {
    Number(u32),
    /// A block whose address is taken needs a name that other functions can know.
    Tag(u32),
}

/// The numbers of one function's locals and blocks, which must rise through its text.
#[derive(Default)]
pub(super) struct Numbering {
    locals: Vec<u32>,
    blocks: Vec<Label>,
}

impl Numbering {
    pub(super) fn write(&mut self, llvm: &Context, function: &Function, text: &mut Text) {
        self.number(function);
        Writer { llvm, text, locals: &self.locals, blocks: &self.blocks }.function(function);
    }

    fn number(&mut self, function: &Function) {
        let mut numbers = function.parameters.len() as u32..;
        let mut next = || numbers.next().unwrap_or_default();
        self.blocks.clear();
        self.locals.clear();
        self.locals.extend(0..function.local_count);
        for block in &function.blocks {
            self.blocks.push(block.tag.map_or_else(|| Label::Number(next()), Label::Tag));
            for phi in within(&function.operands, &block.phis) {
                if let Value::Local { index, .. } = *phi {
                    self.locals[index as usize] = next();
                }
            }
            for instruction in function.instructions_of(block).filter(|instruction| instruction.ty != Type::VOID) {
                self.locals[instruction.local as usize] = next();
            }
        }
    }
}

impl Function {
    /// The function alone as IR spells it. It must have no attributes of its own, no metadata and no fresh symbol.
    pub fn show(&self, llvm: &Context) -> impl std::fmt::Display {
        let mut text = Text::default();
        Numbering::default().write(llvm, self, &mut text);
        String::from_utf8_lossy(&text.bytes).into_owned()
    }
}

impl Operation {
    /// The keyword that starts the instruction.
    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
            Self::Record(kind) => kind.keyword(),
            Self::FNeg => "fneg",
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Alloca { .. } => "alloca",
            Self::GetElementPtr(_) => "getelementptr",
            Self::Load(Access { ordering: Ordering::NotAtomic, .. }) => "load",
            Self::Load(_) => "load atomic",
            Self::Store(Access { ordering: Ordering::NotAtomic, .. }) => "store",
            Self::Store(_) => "store atomic",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::CmpXchg(..) => "cmpxchg",
            Self::Fence(..) => "fence",
            Self::VaArg => "va_arg",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue => "extractvalue",
            Self::InsertValue => "insertvalue",
            Self::Call(_) => "call",
            Self::LandingPad { .. } => "landingpad",
            Self::Br => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Ret => "ret",
            Self::Resume => "resume",
            Self::Unreachable => "unreachable",
        }
    }
}

impl Writer<'_> {
    fn function(&mut self, function: &Function) {
        let (header, is_definition) = (&function.header, function.is_definition());
        let attachments =
            |w: &mut Self| header.attachments.iter().for_each(|&(kind, node)| _ = w.attachment(" ", kind, node));
        self.put(if is_definition { "\ndefine" } else { "\ndeclare" });
        if !is_definition {
            attachments(self);
        }
        self.linkage(header, false).convention(function.convention).parameter_attributes(function.result_attributes);
        self.put(" ").ty(function.result).put(" ").symbol(header.name).put("(");
        self.list(function.parameters.iter().enumerate(), |w, (index, parameter)| {
            w.ty(parameter.ty).parameter_attributes(parameter.attributes);
            if is_definition {
                w.put(" %").number(index);
            }
        });
        self.close_parameters(function.parameters.len(), function.is_variadic).word(header.unnamed_addr.keyword());
        self.group(function.attributes).placement(header, " ");
        if let Some(collector) = function.garbage_collector {
            self.put(" gc ").string(collector);
        }
        if let Some(personality) = function.personality {
            self.put(" personality ").typed(personality);
        }
        if is_definition {
            attachments(self);
            self.put(" {\n");
            function.blocks.iter().enumerate().for_each(|(index, block)| self.block(function, index, block));
            self.put("}");
        }
        self.put("\n");
    }

    fn block(&mut self, function: &Function, index: usize, block: &BlockData) {
        if index > 0 || block.tag.is_some() {
            self.put("\n").label(Block(index as u32)).put(":\n");
        }
        for (column, &phi) in within(&function.operands, &block.phis).iter().enumerate() {
            self.put("  ").value(phi).put(" = phi ").ty(phi.ty()).put(" ");
            self.list(chain(&function.edges, block.first_edge, |edge| edge.next), |w, edge| {
                w.put("[ ").value(function.operands[edge.values as usize + column]);
                w.put(", %").label(edge.from).put(" ]");
            });
            // LLVM cannot read an attachment after a phi that has no inputs.
            let location = within(&function.phi_locations, &block.phi_locations).get(column);
            if let Some(&Some(location)) = location.filter(|_| block.first_edge.is_some()) {
                self.put(", !dbg ").location(location);
            }
            self.put("\n");
        }
        function.instructions_of(block).for_each(|instruction| self.instruction(function, instruction));
    }

    fn instruction(&mut self, function: &Function, instruction: &Instruction) {
        let operands = within(&function.operands, &instruction.operands);
        if instruction.ty == Type::VOID {
            self.put("  ");
        } else {
            self.put("  %").local(instruction.local).put(" = ");
        }
        match instruction.operation {
            Operation::Record(kind) => {
                let operand = |w: &mut Self, &value: &Value| match value.ty() {
                    Type::METADATA => _ = w.value(value),
                    _ => _ = w.typed(value),
                };
                self.put("  ").put(kind.keyword()).put("(").list(operands, operand);
                function.location_of(instruction).into_iter().fold(self, |w, at| w.put(", ").location(at)).put(")\n");
                return;
            }
            Operation::Call(site) => self.call(function, instruction, site, operands),
            operation => {
                self.put_short(operation.name()).flags(instruction.flags).rest(operation, instruction.ty, operands)
            }
        };
        if let Some(location) = function.location_of(instruction) {
            self.put(", !dbg ").location(location);
        }
        for attachment in chain(&function.attachments, instruction.attachments, |attachment| attachment.next) {
            self.attachment(", ", attachment.kind, attachment.node);
        }
        self.put("\n");
    }

    /// What follows an instruction's name and flags.
    fn rest(&mut self, operation: Operation, ty: Type, operands: &[Value]) -> &mut Self {
        match operation {
            Operation::Binary(_) => self.pair(operands),
            Operation::ICmp(predicate) => self.word(predicate.keyword()).pair(operands),
            Operation::FCmp(predicate) => self.word(predicate.keyword()).pair(operands),
            Operation::Cast(_) => self.operands(operands).put(" to ").ty(ty),
            Operation::GetElementPtr(element) => self.put(" ").ty(element).put(",").operands(operands),
            Operation::Load(access) => self.put(" ").ty(ty).put(",").operands(operands).access(access),
            Operation::Store(access) => self.operands(operands).access(access),
            Operation::AtomicRmw(op, access) => self.word(op.keyword()).operands(operands).access(access),
            Operation::CmpXchg(access, failure) => {
                self.operands(operands).ordering(access.ordering, access.scope).word(failure.keyword());
                self.put(", align ").number(access.alignment)
            }
            Operation::Fence(ordering, scope) => self.ordering(ordering, scope),
            Operation::Alloca { element, alignment } => {
                self.put(" ").ty(element).put(",").operands(operands).put(", align ").number(alignment);
                match ty.address_space(self.llvm) {
                    Some(space @ 1..) => self.put(",").address_space(space),
                    _ => self,
                }
            }
            Operation::VaArg => self.operands(operands).put(", ").ty(ty),
            Operation::ExtractValue | Operation::InsertValue => {
                let (values, indices) = operands.split_at(1 + usize::from(operation == Operation::InsertValue));
                indices.iter().fold(self.operands(values), |w, &index| w.put(", ").value(index))
            }
            Operation::LandingPad { is_cleanup } => {
                operands.iter().fold(self.put(" ").ty(ty).word_if(is_cleanup, "cleanup"), |w, &clause| {
                    let is_filter = matches!(clause.ty().kind(w.llvm), TypeKind::Array { .. });
                    w.put(if is_filter { " filter " } else { " catch " }).typed(clause)
                })
            }
            Operation::Switch => {
                let (head, cases) = operands.split_at(2);
                cases
                    .chunks(2)
                    .fold(self.operands(head).put(" ["), |w, case| w.put("\n   ").operands(case))
                    .put("\n  ]")
            }
            Operation::IndirectBr => self.operands(&operands[..1]).put(", [").typed_list(&operands[1..]).put("]"),
            Operation::Ret if operands.is_empty() => self.put(" void"),
            Operation::Unreachable => self,
            _ => self.operands(operands),
        }
    }

    fn call(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        site: CallSite,
        operands: &[Value],
    ) -> &mut Self {
        let shape = &function.calls[site.shape as usize];
        let (callee, (arguments, mut bundled)) = (operands[0], operands[1..].split_at(shape.argument_count as usize));
        match (shape.destinations, site.tail.keyword()) {
            (Some(_), _) => self.put("invoke"),
            (None, "") => self.put("call"),
            (None, tail) => self.put(tail).put(" call"),
        };
        self.flags(instruction.flags).convention(site.convention).parameter_attributes(site.result_attributes);
        if callee.ty() != self.llvm.code_pointer {
            self.address_space(callee.ty().address_space(self.llvm).unwrap_or(0));
        }
        self.put(" ").ty(shape.variadic.unwrap_or(instruction.ty)).put(" ").value(callee).put("(");
        let mut attributes = within(&function.argument_attributes, &shape.argument_attributes).iter().copied();
        self.list(arguments, |w, &argument| {
            w.ty(argument.ty()).parameter_attributes(attributes.next().unwrap_or_default()).put(" ").value(argument);
        });
        // Such a call passes on the caller's variable arguments, and has to say so.
        self.close_parameters(arguments.len(), site.tail == crate::TailCall::MustTail && function.is_variadic);
        self.group(site.attributes);
        if !shape.bundles.is_empty() {
            let bundle = |w: &mut Self, &(tag, count): &(Str, u32)| {
                let own = bundled.split_off(..count as usize).unwrap_or_default();
                w.string(tag).put("(").typed_list(own).put(")");
            };
            self.put(" [ ").list(within(&function.bundles, &shape.bundles), bundle).put(" ]");
        }
        match shape.destinations {
            Some([normal, unwind]) => self.put(" to label %").label(normal).put(" unwind label %").label(unwind),
            None => self,
        }
    }

    #[inline]
    fn operands(&mut self, operands: &[Value]) -> &mut Self {
        self.put(" ").typed_list(operands)
    }

    /// Two operands of one type.
    #[inline]
    fn pair(&mut self, operands: &[Value]) -> &mut Self {
        self.put(" ").typed(operands[0]).put(", ").value(operands[1])
    }

    #[inline]
    pub(super) fn flags(&mut self, flags: Flags) -> &mut Self {
        // The arithmetic of addresses has these pairs.
        match flags {
            Flags::NONE => self,
            _ if flags == Flags::NUW | Flags::NSW => self.put(" nuw nsw"),
            _ if flags == Flags::INBOUNDS | Flags::NUW => self.put(" inbounds nuw"),
            _ => flags.keywords().fold(self, |w, keyword| w.word(keyword)),
        }
    }

    #[inline]
    fn access(&mut self, access: Access) -> &mut Self {
        if access.ordering != Ordering::NotAtomic {
            self.ordering(access.ordering, access.scope);
        }
        self.put(", align ").number(access.alignment)
    }

    fn ordering(&mut self, ordering: Ordering, scope: Str) -> &mut Self {
        if scope != Str::default() {
            self.put(" syncscope(").string(scope).put(")");
        }
        self.word(ordering.keyword())
    }

    fn convention(&mut self, convention: Convention) -> &mut Self {
        match convention.keyword() {
            Some(keyword) => self.word(keyword),
            None => self.put(" cc ").number(convention.0),
        }
    }

    #[inline]
    pub(super) fn local(&mut self, index: u32) -> &mut Self {
        self.number(self.locals[index as usize])
    }

    pub(super) fn label(&mut self, block: Block) -> &mut Self {
        match self.blocks[block.0 as usize] {
            Label::Number(number) => self.number(number),
            Label::Tag(tag) => self.tag(tag),
        }
    }

    pub(super) fn tag(&mut self, tag: u32) -> &mut Self {
        self.put("tag").number(tag)
    }
}
