//! Resolving every name in a piece of code in one pass: a local wins, then a member, then a top-level name.

use std::{cell::OnceCell, collections::HashMap};

use itertools::Itertools;

use super::{
    dart::{
        members::{gesture_handler, is_handler},
        shorthand,
    },
    meaning::Meaning,
    mention::Mention,
    room::Room,
    scopes::Scopes,
};
use crate::syntax::{Declaration, DeclarationKind, Kind, Node, Scoped};

/// A name, a mark or a literal, with what it stands inside of.
#[derive(Clone, Copy)]
struct Word<'a> {
    node: Node<'a>,
    is_inert: bool,
    handler: Option<&'a str>,
    is_in_closure: bool,
}

struct Reader<'m, 'a> {
    scopes: &'m Scopes<'a>,
    room: &'static Room,
    owner: Option<Declaration<'a>>,
    /// By name, the innermost last.
    locals: HashMap<&'a str, Vec<Scoped<'a>>>,
    /// Type arguments are read apart, so that `A<B>.c` reads as `A.c`.
    type_arguments: Vec<Node<'a>>,
    /// Each dot shorthand, with the label of the gesture's handler that it stands in.
    shorthands: Vec<(Node<'a>, Option<&'a str>)>,
    mentions: Vec<Mention<'a>>,
}

pub(super) fn all_in<'a>(scopes: &Scopes<'a>, node: Node<'a>) -> Vec<Mention<'a>> {
    let mut reader = Reader {
        scopes,
        room: Room::of(node.source()),
        owner: node.enclosing_type(),
        locals: HashMap::new(),
        type_arguments: Vec::new(),
        shorthands: Vec::new(),
        mentions: Vec::new(),
    };
    if node.has_error() {
        let name = node.identifiers().next().unwrap_or(node);
        reader.note_unreadable(name);
    }
    reader.bind(scopes.locals(node).into_iter().rev());
    reader.read(node);
    while let Some(arguments) = reader.type_arguments.pop() {
        reader.read(arguments);
    }
    for (shorthand, handler) in std::mem::take(&mut reader.shorthands) {
        reader.spell_out(shorthand, handler);
    }
    reader.mentions
}

impl<'a> Reader<'_, 'a> {
    fn bind(&mut self, locals: impl IntoIterator<Item = Scoped<'a>>) {
        for local in locals {
            let namesakes = self.locals.entry(local.binding.name());
            namesakes.or_default().push(local);
        }
    }

    fn read(&mut self, node: Node<'a>) {
        let words = self.words(node);
        for (index, word) in words.iter().enumerate() {
            let name = word.node;
            if !name.is(Kind::Identifier) {
                if matches!(name.text(), "external" | "native") {
                    self.note_unreadable(name);
                }
                continue;
            }
            let next = |steps: usize| words.get(index + steps).map_or("", |word| word.node.text());
            let meaning = self.meaning(name, &words[..index], next(1));
            let member = (next(1) == ".").then(|| next(2));
            let is_tested = matches!(next(1), "==" | "!=") && next(2) == "null";
            let is_idle = is_handler(name.text()) && (is_tested || name.is_declared_here());
            let mention = Mention {
                member,
                is_called: next(1) == "(" || member == Some("new"),
                is_inert: word.is_inert,
                may_call: !is_idle,
                handler: word.handler,
                ..self.plain(name, meaning)
            };
            // In `onTap: ready ? save : null`, `ready` runs at once and `save` on a tap.
            if word.handler.is_some() && !word.is_in_closure {
                self.mentions.push(Mention {
                    may_call: false,
                    handler: None,
                    ..mention.clone()
                });
            }
            self.mentions.push(mention);
        }
    }

    /// The words of `whole`, in order. Its scopes and type arguments are noted on the way.
    fn words(&mut self, whole: Node<'a>) -> Vec<Word<'a>> {
        let is_entered = |node: Node<'a>| {
            node == whole || !matches!(node.kind(), Kind::Comment | Kind::TypeArguments)
        };
        let mut words: Vec<Word<'a>> = Vec::new();
        let (mut inert_until, mut closure_until, mut handler) = (0, 0, None::<(&str, Node<'a>)>);
        for node in whole.descendants_entering(is_entered) {
            let (start, end) = (node.range().start, node.range().end);
            handler.take_if(|(_, value)| value.range().end <= start);
            let handled = handler.filter(|(_, value)| value.range().start <= start);
            // After these words a type stands for its constructor, as does a supertype that is read alone.
            let constructs = |last: &Word<'_>| matches!(last.node.text(), "const" | "new" | "=");
            if node.is_shorthand() {
                self.shorthands
                    .push((node, handled.map(|(label, _)| label)));
            }
            match node.kind() {
                Kind::TypeArguments if node != whole => self.type_arguments.push(node),
                Kind::Type if node == whole || words.last().is_some_and(constructs) => {}
                Kind::Type | Kind::TypeArguments | Kind::Annotation => {
                    inert_until = inert_until.max(end)
                }
                Kind::NamedArgument => handler = handler.or_else(|| gesture_handler(node)),
                Kind::Identifier
                | Kind::Token
                | Kind::This
                | Kind::Super
                | Kind::Null
                | Kind::Number => {
                    words.push(Word {
                        node,
                        is_inert: start < inert_until,
                        handler: handled.map(|(label, _)| label),
                        is_in_closure: start < closure_until,
                    });
                }
                kind => {
                    if kind == Kind::Closure && handled.is_some() {
                        closure_until = closure_until.max(end);
                    }
                    self.bind(node.bound_locally());
                }
            }
        }
        words
    }

    /// Notes what `Type.name` would mention, for each type that the shorthand may belong to.
    fn spell_out(&mut self, shorthand: Node<'a>, handler: Option<&'a str>) {
        let name = shorthand.child(Kind::Identifier);
        for owner in shorthand::owners(self.scopes.code, shorthand) {
            let meaning = self.scopes.top_level(owner.source(), None, owner.text());
            let declared = meaning.declarations().iter().cartesian_product(name);
            let members =
                declared.flat_map(|(type_, name)| self.scopes.members(*type_, name.text()));
            let members = Some(members.collect_vec()).filter(|found| !found.is_empty());
            let of_owner = Mention {
                member: Some(name.map_or("new", Node::text)),
                is_called: name.is_none(),
                ..self.plain(owner, meaning)
            };
            let of_member = name.zip(members);
            let of_member = of_member.map(|(name, found)| self.plain(name, Meaning::Member(found)));
            let both = [of_owner].into_iter().chain(of_member);
            self.mentions
                .extend(both.map(|mention| Mention { handler, ..mention }));
        }
    }

    fn meaning(&self, name: Node<'a>, earlier: &[Word<'a>], next: &str) -> Meaning<'a> {
        match earlier {
            [.., before, dot] if matches!(dot.node.text(), "." | "?.") => {
                self.after(before.node, name).unwrap_or(Meaning::OfValue)
            }
            [.., dot] if matches!(dot.node.text(), "." | ".." | "?..") => Meaning::OfValue,
            _ if next == ":" && name.is_label() => match name.ancestors().nth(2).map(Node::kind) {
                // A label in a pattern calls a getter.
                Some(Kind::Pattern) => Meaning::OfValue,
                _ => Meaning::Label,
            },
            _ => self.bare(name),
        }
    }

    fn bare(&self, name: Node<'a>) -> Meaning<'a> {
        let mut locals = self.locals.get(name.text()).into_iter().flatten();
        if let Some(local) = locals.rfind(|local| local.holds_at(name)) {
            return Meaning::Local(local.binding);
        }
        let member = self.room.has_implicit_this.then(|| self.own_member(name));
        let top_level = || self.scopes.top_level(name.source(), None, name.text());
        member.flatten().unwrap_or_else(top_level)
    }

    /// What `name` means after a dot, if what stands `before` that tells.
    fn after(&self, before: Node<'a>, name: Node<'a>) -> Option<Meaning<'a>> {
        if before.is(Kind::This) {
            return self.own_member(name);
        }
        let (scopes, source) = (self.scopes, name.source());
        let qualifier = self.mentions.last().filter(|last| last.name == before)?;
        let prefixed = || scopes.top_level(source, Some(before.text()), name.text());
        let named = qualifier.meaning.declarations().iter();
        let members = Vec::from_iter(named.flat_map(|found| scopes.members(*found, name.text())));
        let is_module = || self.room.prefix_is_default_export && source.has_prefix(before.text());
        match qualifier.meaning {
            Meaning::Prefix => Some(prefixed()),
            _ if !members.is_empty() => Some(Meaning::Member(members)),
            Meaning::TopLevel { .. } if is_module() => {
                Some(prefixed()).filter(Meaning::is_in_project)
            }
            _ => None,
        }
    }

    fn own_member(&self, name: Node<'a>) -> Option<Meaning<'a>> {
        let mut members = self.scopes.members(self.owner?, name.text());
        members.retain(|member| member.kind() != DeclarationKind::Constructor);
        (!members.is_empty()).then_some(Meaning::Member(members))
    }

    fn note_unreadable(&mut self, name: Node<'a>) {
        self.mentions.push(self.plain(name, Meaning::Unreadable));
    }

    fn plain(&self, name: Node<'a>, meaning: Meaning<'a>) -> Mention<'a> {
        Mention {
            name,
            meaning,
            member: None,
            owner: self.owner,
            is_called: false,
            is_inert: false,
            may_call: true,
            handler: None,
            effects: OnceCell::new(),
        }
    }
}
