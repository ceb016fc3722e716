//! The checks that follow from `flow` and `callee`, for an op that has none of its own in their place.

use super::Verifier;
use crate::declare::{Passage, Port};
use crate::diagnostic::Result;
use crate::ir::{Callee, Type, Types};
use crate::{bail, ensure};

impl Verifier<'_> {
    /// The callee exists, and the call suits its type.
    pub(super) fn check_callee(&self) -> Result<()> {
        let Some((Callee::Symbol(reference), arguments)) = self.op.callee() else { return Ok(()) };
        let Some(function) = self.resolve(reference) else { bail!("there is no function `{}`", self.show(reference)) };
        let signature = function.attr("function_type").and_then(|ty| ty.as_type()?.as_function(self.ctx));
        let Some((inputs, results)) = signature else { return Ok(()) };
        self.check_types("the callee's arguments", arguments, inputs)?;
        let [wanted, found] = [results, self.op.result_types()];
        ensure!(wanted == found, "the callee gives {}, but this op gives {}", self.list(wanted), self.list(found));
        Ok(())
    }

    /// Each port of a passage has the same types. Those of a region may come after others.
    pub(super) fn check_flow(&self) -> Result<()> {
        self.op.def().meaning.passages.iter().try_for_each(|passage| self.check_passage(passage))
    }

    fn check_passage(&self, passage: &Passage) -> Result<()> {
        let (def, parts, body) = (self.op.def(), self.op.parts(), self.body);
        let (mut whole, mut tails) = (Vec::<(&str, Types)>::new(), Vec::<(&str, &str, Types)>::new());
        let ports = passage.from.iter().map(|port| (port, true)).chain(passage.to.iter().map(|port| (port, false)));
        for (&port, is_source) in ports {
            match port {
                Port::Operands(group) => {
                    let types = parts.operand_group(group).iter().map(|&value| self.ty(value));
                    whole.push((def.operands[group].name, types.collect()));
                }
                Port::Results(group) => whole.push((def.results[group].name, self.op.result_group(group).into())),
                Port::Regions(group) => {
                    let (name, regions) = (def.regions[group].name, parts.region_group(group).iter());
                    if is_source {
                        let lasts = regions.flat_map(|&region| body.blocks(region)).filter_map(|it| body.last_op(it));
                        let exits = lasts.map(|last| self.op.at(last)).filter(|last| last.is_exit());
                        tails.extend(exits.map(|exit| (name, "gives", exit.operand_types().collect())));
                    } else {
                        let entries = regions.filter_map(|&region| body.entry(region));
                        let types = |entry| body.arguments(entry).iter().map(|&value| self.ty(value)).collect();
                        tails.extend(entries.map(|entry| (name, "takes", types(entry))));
                    }
                }
            }
        }
        let shortest = || tails.iter().map(|(name, _, types)| (*name, types)).min_by_key(|(_, types)| types.len());
        let Some((model, wanted)) = whole.first().map(|(name, types)| (*name, types)).or_else(shortest) else {
            return Ok(());
        };
        let rule = || format!("must match `{model}`, which has {}", self.list(wanted));
        for (name, types) in &whole {
            ensure!(types == wanted, "`{name}` has {}, but {}", self.list(types), rule());
        }
        for (name, verb, types) in &tails {
            ensure!(types.ends_with(wanted), "`{name}` {verb} {}, but its last values {}", self.list(types), rule());
        }
        Ok(())
    }

    fn list(&self, types: &[Type]) -> String {
        format!("`({})`", types.iter().map(|&ty| self.show(ty).to_string()).collect::<Vec<_>>().join(", "))
    }
}
