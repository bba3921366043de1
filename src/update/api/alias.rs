//! Writing out what a deleted alias stood for, as when a deprecated member is dropped at last.

use itertools::Itertools;

use super::{
    arguments::is_literal,
    follower::{Follower, is_callable},
    template::Hole,
};
use crate::{
    syntax::{Call, Declaration, Kind, Node, Parameter},
    update::rewriting::Usage,
};

impl<'a> Follower<'a> {
    pub fn follow_alias(&mut self, usage: Usage<'a>, old: Declaration<'a>) -> Option<()> {
        let text = match old.aliased() {
            _ if !self.api.deleted().contains(&old) => return None,
            Some(meant) => {
                let is_plain = !meant.name().is_empty()
                    && meant.arguments().len() == old.type_variables().count();
                is_plain.then(|| self.editor.replace(usage.name, meant.name()))?;
                meant.name().to_owned()
            }
            None => {
                let text = self.written_out(usage, old)?;
                self.write_instead(usage, &text)?;
                text
            }
        };
        // What it stood for may have changed too.
        self.has_new_calls = true;
        let name = old.title();
        self.tell(
            format!("`{name}` is gone, and stood for `{text}`."),
            format!("Write out the uses of {name}"),
        );
        Some(())
    }

    fn written_out(&self, usage: Usage<'a>, old: Declaration<'a>) -> Option<String> {
        let parameters = old.parameters();
        let given = usage
            .bind(&parameters)
            .filter(|_| usage.call.is_some() == is_callable(old))?;
        let hole = |parameter: &Parameter<'a>| {
            let argument = given.iter().find(|(own, _)| own.node == parameter.node);
            Some(Hole {
                example: parameter
                    .node
                    .identifiers()
                    .filter(|name| name.text() == parameter.name)
                    .last()?,
                own: argument
                    .map(|(_, argument)| argument.value)
                    .or(parameter.default_value()),
            })
        };
        let mut holes = parameters.iter().filter_map(hole).collect_vec();
        if let Some(redirection) = redirection(old) {
            let class = self.api.successor(old.owner()?)?.name();
            let name = redirection
                .child(Kind::Identifier)
                .map_or(String::new(), |name| format!(".{}", name.text()));
            let keyword = if usage.call?.const_keyword().is_some() {
                "const "
            } else {
                ""
            };
            let arguments = self.fill(redirection.child(Kind::Arguments)?, usage, &holes)?;
            return Some(format!("{keyword}{class}{name}{}", arguments.text));
        }
        let meant = self.forwarded_to(old)?;
        let this = meant.descendants_of(Kind::This).next();
        holes.extend(this.map(|example| Hole {
            example,
            own: usage.receiver,
        }));
        Some(self.fill(meant, usage, &holes)?.text)
    }

    /// The use of another declaration, which lives on, that is all the code of `old`.
    fn forwarded_to(&self, old: Declaration<'a>) -> Option<Node<'a>> {
        let is_fixed =
            old.has_modifier("const") || old.has_modifier("final") && !old.is_instance_member();
        let only = old
            .value()
            .filter(|_| is_fixed)
            .or_else(|| old.body()?.statements().into_iter().exactly_one().ok())?;
        let meant = only.returned_value().unwrap_or(only.without_semicolon());
        let target = self.resolver.target(Usage::of(meant.used_name()?))?;
        // A test of code that does work of its own would test its own copy of that.
        let is_passed_on = |value: Node<'_>| {
            is_literal(value)
                || matches!(value.kind(), Kind::Identifier | Kind::This | Kind::Access)
        };
        let is_deprecated = old
            .annotations()
            .any(|mark| mark.text().to_lowercase().starts_with("@deprecated"));
        let only_forwards =
            meant.calls().count() <= 1 && meant.calls().flat_map(Call::values).all(is_passed_on);
        (self.api.successor(target).is_some() && (is_deprecated || only_forwards)).then_some(meant)
    }
}

/// The `this(…)` or `this.named(…)` to which a constructor redirects.
fn redirection(constructor: Declaration<'_>) -> Option<Node<'_>> {
    let mut parts = constructor.node().descendants();
    parts.find(|part| {
        part.child(Kind::This).is_some()
            && part.child(Kind::Arguments).is_some()
            && !part.is(Kind::Call)
    })
}
