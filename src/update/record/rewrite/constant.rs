//! Named constants and localisation keys: a test that used one gets the one that now has the value.

use itertools::Itertools;

use super::{Changes, Rewriter};
use crate::{
    patch::Edit,
    probe::Value,
    syntax::{Declaration, Kind, Node},
    update::record::{
        messages::{Template, catalogues, fillings, templates_of},
        observation::Difference,
        trace::Traced,
        value::{evaluate, spells},
    },
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn other_constant(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let node = at.node;
        let name = node
            .as_call()
            .map_or(node.last_name(), |call| call.name_node())?;
        if node.is(Kind::Identifier)
            && node
                .locals()
                .any(|local| local.binding.name() == name.text())
        {
            return None;
        }
        let names = self
            .siblings(name, difference)
            .into_iter()
            .chain(self.other_keys(name.text(), difference));
        let names = names.unique().collect_vec();
        let is_new = |name: &&String| self.context.swaps.new_names.contains(name.as_str());
        // Numbers are often equal by chance.
        let is_telling = matches!(difference.new, Value::Text(_) | Value::Object(..));
        let chosen = names.iter().find(is_new).or(names
            .iter()
            .exactly_one()
            .ok()
            .filter(|_| is_telling))?;
        self.edit(node, [Edit::replace(name.range(), chosen)])
    }

    /// What is declared beside the old constant and has the new value.
    fn siblings(&self, name: Node<'a>, difference: &Difference) -> Vec<String> {
        let mut names = Vec::new();
        for old in self.context.code.declarations_named(name.text()) {
            let beside: Vec<_> = match old.owner() {
                Some(owner) => owner.members().collect(),
                None => old.node().source().top_level().collect(),
            };
            let Some(own) = value_of(old) else { continue };
            let fits = |other: &Declaration<'a>| {
                let is_alike = other.parameters().len() == old.parameters().len()
                    && other.has_modifier("static") == old.has_modifier("static");
                let fits = |value: Node<'a>| match own.fixed_texts().zip(value.fixed_texts()) {
                    Some((old, new)) => is_translation(&old, &new, difference),
                    None => {
                        evaluate(value).is_some()
                            && spells(own, &difference.old)
                            && spells(value, &difference.new)
                    }
                };
                is_alike && !other.is_private() && value_of(*other).is_some_and(fits)
            };
            names.extend(
                beside
                    .into_iter()
                    .filter(fits)
                    .map(|other| other.name().to_owned()),
            );
        }
        names
    }

    /// The same in the catalogues of messages, whose generated code may not be at hand.
    fn other_keys(&self, key: &str, difference: &Difference) -> Vec<String> {
        let (code, mut keys) = (self.context.code, Vec::new());
        for catalogue in catalogues(code).map(|path| code.json(path)) {
            let forms =
                |message: &serde_json::Value| message.as_str().map_or(Vec::new(), templates_of);
            let old = forms(&catalogue[key]);
            let fits = |message| {
                old.iter()
                    .cartesian_product(&forms(message))
                    .any(|(old, new)| is_translation(old, new, difference))
            };
            let messages = catalogue.as_object().into_iter().flatten();
            keys.extend(
                messages
                    .filter(|(_, message)| fits(message))
                    .map(|(key, _)| key.clone()),
            );
        }
        keys
    }
}

fn value_of(constant: Declaration<'_>) -> Option<Node<'_>> {
    constant.value().or_else(|| constant.function()?.result())
}

/// Whether the same arguments make the old text of `old` and the new text of `new`.
fn is_translation(old: &Template, new: &Template, difference: &Difference) -> bool {
    let (Value::Text(before), Value::Text(after)) = (&difference.old, &difference.new) else {
        return false;
    };
    fillings(old, before).is_some_and(|arguments| Some(arguments) == fillings(new, after))
}
