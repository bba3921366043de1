//! What the probes of one source are drafted with.

use super::{
    harness::{Harness, Surroundings, services_of},
    series::Series,
};
use crate::{
    generate::account::{Skip, SkipKind},
    probe::{Hints, Input, Inputs, Safety},
    project::Codebase,
    semantic::{
        Gestures,
        value::{Data, Maker, Slot, Writer},
    },
    syntax::{Declaration, Node, Source},
    wiring::Need,
};

pub type Drafted = Result<Vec<Series>, Skip>;

pub struct Drafter<'s, 'a> {
    pub code: &'a Codebase,
    pub safety: &'s Safety<'a>,
    pub harness: &'s mut Harness<'a>,
    pub writer: Writer<'a>,
    pub source: &'a Source,
    /// How many probes a series may have.
    pub budget: usize,
}

impl<'a> Drafter<'_, 'a> {
    pub fn maker(&mut self) -> Maker<'_, 'a> {
        Maker::new(&mut self.writer, self.safety, Data::Typical)
    }

    pub fn hints(&self, start: &[Node<'a>]) -> Hints<'a> {
        Hints::of(&self.safety.0, start)
    }

    pub fn inputs<'w>(&'w mut self, hints: &'w Hints<'a>) -> Inputs<'w, 'a> {
        Inputs::new(&mut self.writer, self.safety, hints)
    }

    pub fn dimension(&mut self, slot: &Slot<'a>, hints: &Hints<'a>) -> Result<Vec<Input>, Skip> {
        let (inputs, Slot { type_, name, .. }) = (self.inputs(hints).for_slot(slot), slot);
        if inputs.is_empty() {
            return Err(SkipKind::NoInput.because(format!("no {type_} can be made for `{name}`")));
        }
        Ok(inputs)
    }

    pub fn surroundings(&mut self, needs: &[Need]) -> Result<Surroundings, Skip> {
        self.harness.meet(needs, self.writer.near, self.safety)
    }

    /// The statements that register the services which `nodes` look up.
    pub fn registrations(&mut self, nodes: &[Node<'a>]) -> Result<Vec<String>, Skip> {
        let needs = services_of(self.code, nodes.iter().copied());
        Ok(self.surroundings(&needs)?.registrations)
    }

    /// Spares the work on what cannot run. The probes themselves are judged again, with all that they construct.
    pub fn vet(&self, declaration: Declaration<'a>) -> Result<(), Skip> {
        let risks = self.safety.of_declaration(declaration, Gestures::None);
        Skip::for_risks(&risks).map_or(Ok(()), Err)
    }
}
