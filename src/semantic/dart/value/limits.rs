//! The limits of a repair's values: nothing that is known to use the network, the disk or a plugin.
//!
//! A library that merely may reach outside is let through, since the app's tests already run it.

use super::{Data, Limits, Maker, Slot, Writer};
use crate::{
    project::Codebase,
    semantic::{Effect, Gestures, Meaning, Semantics, Walk, mention::Mention, outside_table},
    syntax::{
        Declaration,
        DeclarationKind::{Class, Constructor},
        Node,
    },
};

impl<'a> Limits<'a> for Codebase {
    fn may_construct(&self, class: Declaration<'a>) -> bool {
        let model = Semantics::new(self);
        let mut walk = Walk::possible(&model, Gestures::Any);
        // A maker passes something harmless in place of a harmful default.
        let constructors = self.constructors(class).into_iter().flatten();
        for slot in constructors.flat_map(|constructor| Slot::all_of(self, constructor)) {
            let is_replaced = |given: &Declaration<'_>| slot.is_named && *given != class;
            if let Some(given) = slot.class(self).filter(is_replaced) {
                walk.leave_out(given);
            }
        }
        use_fully(&mut walk, class);
        // The walk passes over written types, and a field of a client's type is there to be used.
        let written = model.mentions(class.node());
        !written.iter().any(|name| is_outside(&model, name)) && stays_inside(&model, walk)
    }

    fn may_run(&self, expression: Node<'a>) -> bool {
        let model = Semantics::new(self);
        let mut walk = Walk::possible(&model, Gestures::Any);
        walk.run(expression);
        stays_inside(&model, walk)
    }
}

impl<'a> Writer<'a> {
    /// A maker with the limits of a repair.
    pub fn maker(&mut self, data: Data) -> Maker<'_, 'a> {
        let limits = self.code;
        Maker::new(self, limits, data)
    }
}

/// The code under test may call any member of an object that it is given.
fn use_fully<'a>(walk: &mut Walk<'_, 'a>, class: Declaration<'a>) {
    walk.add(class);
    class.members().for_each(|member| walk.add(member));
}

fn stays_inside<'a>(model: &Semantics<'a>, mut walk: Walk<'_, 'a>) -> bool {
    while let Some(mention) = walk.next() {
        if is_outside(model, &mention) {
            tracing::debug!(
                name = mention.name.text(),
                "no real value: it reaches outside"
            );
            return false;
        }
        for made in mention.meaning.declarations() {
            match (made.kind(), made.owner()) {
                (Class, _) if mention.is_called => use_fully(&mut walk, *made),
                (Constructor, Some(class)) => use_fully(&mut walk, class),
                _ => {}
            }
        }
    }
    true
}

fn is_outside<'a>(model: &Semantics<'a>, mention: &Mention<'a>) -> bool {
    let Meaning::Outside { prefix } = mention.meaning else {
        return false;
    };
    let source = mention.name.source();
    let is_listed = |uri| outside_table(source).iter().any(|row| row.comes_with(uri));
    let links = model.scopes.exports.outside(source);
    let mut imported = links.iter().filter(|link| link.prefix() == prefix);
    match mention.listed_in(outside_table(source)) {
        // The test binding stands in for these.
        Some(Effect::Assets | Effect::RemoteImage | Effect::Isolate) => false,
        Some(_) => true,
        None => {
            imported.any(|link| is_listed(link.uri)) && model.effects(mention).outside.is_some()
        }
    }
}
