//! What a name refers to, and what using it can do.

use std::rc::Rc;

use super::{
    dart,
    effect::{Ability, Effects},
    javascript,
    meaning::Meaning,
    memo::Memo,
    mention::{self, Mention},
    scopes::Scopes,
};
use crate::{
    project::Codebase,
    syntax::{Kind, Node, Source},
};

pub struct Semantics<'a> {
    pub scopes: Scopes<'a>,
    mentions: Memo<Node<'a>, Rc<[Rc<Mention<'a>>]>>,
}

impl<'a> Semantics<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        let (scopes, mentions) = (Scopes::new(code), Memo::default());
        Self { scopes, mentions }
    }

    /// What a name refers to where it stands.
    pub fn meaning(&self, name: Node<'a>) -> Meaning<'a> {
        let has_name = |before: Node<'_>| before.is(Kind::This) || before.last_name().is_some();
        if name.is_member_name() && !name.qualifier().is_some_and(has_name) {
            return Meaning::OfValue;
        }
        // A member needs what stands before its dot, and a label its colon.
        let phrase = name.parent().filter(|_| !name.is_bare_name());
        let mut mentions = mention::all_in(&self.scopes, phrase.unwrap_or(name)).into_iter();
        let own = mentions.rfind(|mention| mention.name == name);
        own.map_or(Meaning::Unreadable, |mention| mention.meaning)
    }

    /// Every name in a piece of code, with its meaning.
    pub fn mentions(&self, node: Node<'a>) -> Rc<[Rc<Mention<'a>>]> {
        let read = || mention::all_in(&self.scopes, node).into_iter().map(Rc::new);
        self.mentions.get(node, || read().collect())
    }

    /// What using a name can do beyond working out a result.
    pub fn effects<'m>(&self, mention: &'m Mention<'a>) -> &'m Effects {
        let source = mention.name.source();
        let outside = || {
            if !source.is_javascript() {
                return dart::containment::breach(&self.scopes, mention);
            }
            let effect = mention.listed_in(outside_table(source))?;
            Some(effect.predicate().to_owned())
        };
        mention.effects.get_or_init(|| Effects {
            outside: outside(),
            chance: mention.listed_in(chance_table(source)),
        })
    }
}

/// What reaches outside in a file's language.
pub fn outside_table(source: &Source) -> &'static [Ability] {
    if source.is_javascript() {
        javascript::effects::OUTSIDE
    } else {
        dart::effects::OUTSIDE
    }
}

/// What depends on chance in a file's language.
pub fn chance_table(source: &Source) -> &'static [Ability] {
    if source.is_javascript() {
        javascript::effects::CHANCE
    } else {
        dart::effects::CHANCE
    }
}
