//! The ways in which code can ask whether something is one particular value.

use crate::{
    guard::{
        checks::{ORDERINGS, branches_on},
        scene::{Constant, Scene, is_fixed},
        vocabulary::Vocabulary,
    },
    syntax::{Field, Kind, Node},
};

pub struct Match<'a> {
    /// The comparison, `case` or row of a table.
    pub node: Node<'a>,
    /// Several if a record, an object or a list is matched.
    pub keys: Vec<Constant>,
    pub subject: Option<Node<'a>>,
    /// Whether it is enough that the subject holds the key, as for `startsWith`.
    pub is_partial: bool,
}

impl<'a> Match<'a> {
    pub fn at(scene: &Scene<'a>, node: Node<'a>) -> Option<Self> {
        let matching = |key, subject, is_partial| {
            Some(Self {
                node,
                keys: keys_in(scene, key),
                subject,
                is_partial,
            })
            .filter(|it| !it.keys.is_empty())
        };
        let either_way = |a, b, is_partial| {
            matching(b, Some(a), is_partial).or_else(|| matching(a, Some(b), false))
        };
        match node.kind() {
            Kind::Binary => {
                let [left, right] = node.sides_of(&["==", "!="])?;
                // `grams - 2400 == 0`.
                let difference = left
                    .bare()
                    .sides_of(&["-", "^"])
                    .filter(|_| right.text() == "0");
                let [left, right] = difference.unwrap_or([left, right]).map(without_hash);
                either_way(
                    left,
                    right,
                    left.as_call().is_some_and(|it| it.name() == "substring"),
                )
            }
            Kind::Call => {
                let call = node
                    .as_call()
                    .filter(|call| Vocabulary::of(node).comparisons.has(call.name()))?;
                match (call.positional(0)?, call.positional(1)) {
                    (first, Some(second)) => either_way(first, second, false),
                    (only, None) => either_way(call.receiver()?, only, true),
                }
            }
            Kind::SwitchCase => matching(
                node.children().next()?,
                node.enclosing(Kind::Switch)?.condition(),
                false,
            ),
            Kind::If => matching(node.child(Kind::Pattern)?, node.condition(), false),
            // The entries of an object that is built for JSON are no rows.
            Kind::MapEntry
                if is_fixed(scene.after, node.field(Field::Value)?)
                    && table_uses(scene, node).next().is_some() =>
            {
                let mut row = matching(node.field(Field::Key)?, None, false)?;
                // In `table[a] == b`, the value is matched as well.
                if table_uses(scene, node).any(is_compared) {
                    row.keys.extend(keys_in(scene, node.field(Field::Value)?));
                }
                Some(row)
            }
            // Rows of figures are tiers, which compare by order.
            Kind::Record
                if node.parent()?.is(Kind::List)
                    && node.descendants().all(|it| !it.is(Kind::Number)) =>
            {
                matching(node, None, true)
                    .filter(|row| !row.keys.iter().all(|key| scene.was_known(key)))
            }
            _ => None,
        }
    }

    /// The other values that the same subject is matched against.
    pub fn siblings(&self, scene: &Scene<'a>) -> Vec<Self> {
        let scope = match self.node.kind() {
            Kind::MapEntry | Kind::SwitchCase | Kind::Record => self.node.parent(),
            _ => self.node.enclosing_declaration().map(|home| home.node()),
        };
        let has_same_subject = |other: &Self| match (self.subject, other.subject) {
            (Some(own), Some(theirs)) => own.spelled_like(theirs),
            (own, theirs) => own == theirs,
        };
        let is_enumerable = |key: &Constant| {
            key.is_telling() || matches!(key, Constant::Text(text) if !text.is_empty())
        };
        let nodes = scope
            .into_iter()
            .flat_map(Node::descendants)
            .filter(|node| *node != self.node);
        let others = nodes
            .filter_map(|node| Self::at(scene, node))
            .filter(|it| it.keys.iter().any(is_enumerable));
        // A list that is searched is an enumeration by itself.
        let is_list = self.node.is(Kind::Call) && !self.is_partial && self.keys.len() > 1;
        let listed = self.keys.iter().filter(|_| is_list).map(|key| Self {
            keys: vec![key.clone()],
            ..*self
        });
        others.filter(has_same_subject).chain(listed).collect()
    }

    /// Whether `key` is only the name of a field that the subject may have.
    pub fn asks_for_field(&self, key: &Constant) -> bool {
        let name = key.to_string();
        let is_name = name.starts_with(char::is_lowercase)
            && name.chars().all(|c| c.is_alphabetic() || c == '_');
        let map_patterns = self
            .node
            .descendants()
            .filter(|it| it.is(Kind::Pattern) && it.token("{").is_some());
        let mut fields = map_patterns
            .flat_map(Node::descendants)
            .filter(|it| it.source().text()[it.range().end..].starts_with(':'));
        let is_asked = self
            .node
            .as_call()
            .is_some_and(|call| call.name() == "containsKey")
            || fields.any(|it| it.string_value().as_ref() == Some(&name));
        is_name && is_asked
    }

    /// The new constants that the code yields depending on the match.
    pub fn results(&self, scene: &Scene<'a>) -> Vec<Constant> {
        let yielded = match self.node.kind() {
            Kind::MapEntry | Kind::SwitchCase => self.node.children().skip(1).collect(),
            Kind::Record => vec![self.node],
            Kind::If => self.node.field(Field::Consequence).into_iter().collect(),
            _ => branches_on(self.node),
        };
        let new = yielded.into_iter().filter(|branch| scene.app.has(*branch));
        new.flat_map(|branch| Constant::all_in(scene.after, branch))
            .filter(Constant::is_telling)
            .collect()
    }
}

fn without_hash(side: Node<'_>) -> Node<'_> {
    let is_hash = side
        .last_name()
        .is_some_and(|name| name.text() == "hashCode");
    side.field(Field::Object)
        .filter(|_| is_hash)
        .unwrap_or(side)
}

/// The constants that an expression or a pattern stands for. A name that the project already had is no datum.
fn keys_in<'a>(scene: &Scene<'a>, key: Node<'a>) -> Vec<Constant> {
    let written = Constant::follow(scene.after, key);
    let is_old_name =
        written != key.bare() && !written.parent().is_some_and(|holder| scene.app.has(holder));
    let is_ordered =
        |part: Node<'_>| part.is(Kind::Pattern) && ORDERINGS.contains(&part.operator());
    let is_compound = matches!(
        written.kind(),
        Kind::List | Kind::SetOrMap | Kind::Record | Kind::Call
    );
    let is_value = written.is(Kind::Pattern) || is_compound && is_fixed(scene.after, written);
    match Constant::of(scene.after, written) {
        _ if is_old_name || written.descendants().any(is_ordered) => Vec::new(),
        Some(value) => vec![value],
        None if key.is_label() => vec![Constant::Text(key.text().to_owned())],
        None if written
            .as_call()
            .is_some_and(|call| call.name() == "RegExp") =>
        {
            let literally = |pattern: Constant| {
                pattern
                    .to_string()
                    .trim_matches(['^', '$'])
                    .replace('\\', "")
            };
            Constant::all_in(scene.after, written)
                .into_iter()
                .map(literally)
                .map(Constant::Text)
                .collect()
        }
        // The rows of a map are matches of their own.
        None if is_value && written.child(Kind::MapEntry).is_none() => {
            Constant::all_in(scene.after, written)
        }
        None => Vec::new(),
    }
}

/// The expressions that index or search the table that a row belongs to.
fn table_uses<'a>(scene: &Scene<'a>, row: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let holder = row
        .ancestors()
        .find(|it| !matches!(it.kind(), Kind::MapEntry | Kind::SetOrMap));
    let name = holder
        .and_then(|holder| holder.field(Field::Name))
        .map(Node::text);
    let named = scene
        .app
        .added_of(Kind::Identifier)
        .filter(move |used| Some(used.text()) == name);
    let users = holder.into_iter().chain(named.filter_map(Node::parent));
    users.filter(|user| {
        matches!(
            user.kind(),
            Kind::Index | Kind::Access | Kind::Parenthesized
        )
    })
}

fn is_compared(value: Node<'_>) -> bool {
    value
        .parent()
        .is_some_and(|test| test.sides_of(&["==", "!="]).is_some())
}
