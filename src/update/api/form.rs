//! Writing a use in the form that its declaration has now: a call, a getter, a setter or an operator.

use itertools::Itertools;

use super::{
    follower::{Follower, Moved, is_callable},
    home::Home,
};
use crate::{
    patch::Edit,
    repair::edit::wrap::deleting,
    syntax::{Declaration, DeclarationKind, Kind, Node, Shape},
    update::rewriting::{is_receiver, taker},
};

impl<'a> Follower<'a> {
    /// Adds or removes the parentheses, and sees to what is between them. `object` is a receiver that is none now.
    pub fn follow_form(&mut self, moved: Moved<'a>, object: Option<Node<'a>>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        let holds_function = |found: Declaration<'_>| {
            found
                .type_()
                .is_some_and(|written| matches!(written.as_type().shape, Shape::Function(..)))
        };
        let name = new.title();
        match (is_callable(old), is_callable(new), usage.call) {
            (true, true, Some(_)) => self.follow_arguments(moved, object)?,
            (false, true, Some(call)) if !holds_function(old) && !call.has_arguments() => {
                self.follow_arguments(moved, object)?
            }
            (true, true, None) => self.call_tear_off(moved),
            // A variable of another type may be an object that can be called.
            (true, false, Some(call))
                if !holds_function(new)
                    && (new.is(DeclarationKind::Getter) || self.has_same_result(moved)) =>
            {
                let keyword = call.const_keyword().map(deleting);
                self.editor.add(
                    keyword
                        .into_iter()
                        .chain([Edit::delete(call.argument_list().range())]),
                );
                self.tell(
                    format!("`{name}` is no longer a method."),
                    format!("Read {name} without calling it"),
                );
            }
            (true, false, None)
                if new.is(DeclarationKind::Getter)
                    && !holds_function(new)
                    && usage.is_read()
                    && self.is_as_at_base(usage, 1) =>
            {
                self.editor.replace(
                    usage.whole,
                    format!("() => {}", self.editor.text(usage.whole)),
                );
            }
            (false, true, None)
                if !holds_function(old) && usage.is_read() && !usage.name.is_label() =>
            {
                let arguments = self.first_arguments(moved, object);
                self.has_new_calls |= arguments.is_none();
                let arguments = arguments.unwrap_or_default();
                self.editor.replace(
                    usage.whole,
                    format!("{}({arguments})", self.editor.text(usage.whole)),
                );
                self.tell(format!("`{name}` is now a method."), format!("Call {name}"));
            }
            _ => {}
        }
        Some(())
    }

    /// Writes a call as an assignment or an operation, or an assignment as a call. `None` for any other change.
    pub fn follow_special_form(&mut self, Moved { usage, old, new }: Moved<'a>) -> Option<()> {
        let is_setter = |found: Declaration<'_>| found.is(DeclarationKind::Setter);
        if is_setter(old) && is_callable(new) {
            let value = usage.assigned()?;
            let assignment = value.parent().filter(|own| own.operator() == "=")?;
            let call = format!("{}({})", new.name(), self.editor.text(value));
            self.editor.add([Edit::replace(
                usage.name.range().start..assignment.range().end,
                call,
            )]);
            return Some(());
        }
        let given = usage.call?.values().exactly_one().ok()?;
        if is_setter(new) {
            let assignment = format!("{} = {}", new.name(), self.editor.text(given));
            self.editor.add([Edit::replace(
                usage.name.range().start..usage.whole.range().end,
                assignment,
            )]);
            return Some(());
        }
        let left = self.editor.operand(
            usage
                .receiver
                .filter(|_| new.is_operator() && !usage.is_cascaded())?,
        );
        let is_nested = is_receiver(usage.whole)
            || usage.whole.is_child_of(Kind::Binary)
            || usage.whole.is_child_of(Kind::Unary);
        let text = match (new.name(), self.editor.operand(given)) {
            ("[]", _) => format!("{left}[{}]", self.editor.text(given)),
            (operator, right) if is_nested => format!("({left} {operator} {right})"),
            (operator, right) => format!("{left} {operator} {right}"),
        };
        self.editor.replace(usage.whole, text);
        Some(())
    }

    fn has_same_result(&self, Moved { old, new, .. }: Moved<'a>) -> bool {
        let is_made_alike = || {
            new.value()
                .and_then(Node::as_call)
                .and_then(|call| call.class_name())
                == old.owner().map(Declaration::name)
        };
        match new.type_() {
            Some(_) => self
                .result_change(old, new)
                .is_none_or(|change| change.from.shape == change.to.type_.shape),
            None => !new.value().is_some_and(|value| value.is(Kind::Call)) || is_made_alike(),
        }
    }

    /// A function that needed no argument and needs one now can no longer be handed over as it is.
    fn call_tear_off(&mut self, Moved { usage, old, new }: Moved<'a>) {
        let needs_some = |found: Declaration<'a>| {
            let callee = found.member(found.name()).unwrap_or(found);
            callee.parameters().iter().any(|own| own.is_required)
        };
        let tear_off = usage.whole;
        let is_handed_over = taker(tear_off).is_some() && (usage.may_construct() || !old.is_type());
        if is_handed_over && !needs_some(old) && needs_some(new) {
            let function = self.editor.text(tear_off);
            self.editor.replace(
                tear_off,
                format!("() => {}()", function.trim_end_matches(".new")),
            );
            self.has_new_calls = true;
        }
    }

    /// Keeps the type arguments whose variables remain. If there are new ones, all are left to inference.
    pub fn follow_type_arguments(&mut self, Moved { usage, old, new }: Moved<'a>) {
        let variables = |found: Declaration<'a>| {
            let generic = found
                .owner()
                .filter(|_| found.is_unnamed_constructor())
                .unwrap_or(found);
            generic.type_variables().map(|(name, _)| name).collect_vec()
        };
        let (was, is) = (variables(old), variables(new));
        let of_type = || {
            usage
                .name
                .parent()?
                .child(Kind::TypeArguments)
                .filter(|_| old.is_type())
        };
        let written = usage.call.map_or_else(of_type, |call| {
            call.type_arguments()
                .filter(|_| !matches!(Home::of(old), Home::Type(_)))
        });
        let Some(written) = written
            .filter(|written| was.len() != is.len() && written.children().count() == was.len())
        else {
            return;
        };
        let kept = |name: &&str| {
            Some(
                self.editor.text(
                    written
                        .children()
                        .nth(was.iter().position(|old| old == name)?)?,
                ),
            )
        };
        let kept = is
            .iter()
            .map(kept)
            .collect::<Option<Vec<_>>>()
            .filter(|kept| !kept.is_empty());
        self.editor.replace(
            written,
            kept.map_or(String::new(), |kept| format!("<{}>", kept.join(", "))),
        );
        let name = new.title();
        self.tell(
            format!("`{name}` has other type parameters now."),
            format!("Update the type arguments of {name}"),
        );
    }
}
