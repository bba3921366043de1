//! The widgets that a test pumps, from the root down to the one under test.

use super::{Script, Step};
use crate::{
    project::Codebase,
    syntax::{Binding, Call, Declaration, DeclarationKind, Kind, Node},
    wiring::{Need, provider, widget},
};

const MAX_PLACES: usize = 64;

pub struct Tree<'a> {
    code: &'a Codebase,
    pub levels: Vec<Level<'a>>,
}

/// One widget of the tree.
#[derive(Default)]
pub struct Level<'a> {
    /// The expressions that stand for it and could stand for any other widget, from its use to its definition:
    /// `buildSubject()`, then what that function returns.
    pub places: Vec<Node<'a>>,
    /// Its construction, unless that is out of sight.
    pub call: Option<Call<'a>>,
}

impl<'a> Tree<'a> {
    pub(super) fn pumped_by(script: &Script<'a>, step: &Step<'a>) -> Option<Self> {
        let pumps = matches!(
            step.call.name(),
            "pumpWidget" | "pumpWidgetBuilder" | "pumpWidgetAndSettle"
        );
        let root = step
            .call
            .positional(0)
            .or_else(|| step.call.named("widget"));
        let mut next = Some((
            root.filter(|_| pumps && script.helper(step.call).is_none())?,
            true,
        ));
        let mut walk = Walk {
            script,
            via: step.via.clone(),
        };
        let mut levels = vec![Level::default()];
        for _ in 0..MAX_PLACES {
            let (Some((place, is_open)), Some(level)) = (next, levels.last_mut()) else {
                break;
            };
            level.places.extend(is_open.then_some(place));
            next = walk
                .definition(place.bare())
                .map(|(inner, stays_open)| (inner, is_open && stays_open));
            if next.is_none() {
                level.call = place.bare().as_call();
                next = level
                    .call
                    .and_then(widget::child)
                    .map(|child| (child, true));
                levels.extend(next.map(|_| Level::default()));
            }
        }
        Some(Self {
            code: script.code,
            levels,
        })
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        self.levels.iter().filter_map(|level| level.call)
    }

    /// The level of the widget that meets `need`.
    pub fn level_meeting(&self, need: &Need) -> Option<usize> {
        self.levels.iter().position(|level| {
            level
                .call
                .is_some_and(|it| need.is_met_by(self.code, it) == Some(true))
        })
    }

    pub fn has(&self, need: &Need) -> bool {
        self.level_meeting(need).is_some()
    }

    pub fn app(&self) -> Option<Call<'a>> {
        self.calls().find(|call| widget::is_app(*call))
    }

    /// The first level below the app widget, if there is one, and below the providers and scopes that come next.
    pub fn below_scopes(&self) -> usize {
        let start = self.level_meeting(&Need::App).map_or(0, |app| app + 1);
        let is_scope = |call: Call<'_>| {
            let class = call.class_name().unwrap_or_default();
            provider::list(call).is_some()
                || class.ends_with("Provider")
                || class.ends_with("ProviderScope")
        };
        let scopes = self
            .levels
            .iter()
            .skip(start)
            .take_while(|level| level.call.is_some_and(is_scope))
            .count();
        (start + scopes).min(self.levels.len() - 1).max(start)
    }

    /// The innermost of the app's own widgets.
    pub fn subject(&self) -> Option<Declaration<'a>> {
        let of_app = |call: Call<'a>| {
            widget::class_of(self.code, call)
                .filter(|class| !self.code.is_test_code(class.node().source().path()))
        };
        let innermost_first = || self.levels.iter().rev().filter_map(|level| level.call);
        innermost_first().find_map(of_app).or_else(|| {
            innermost_first()
                .flat_map(|it| it.node().calls())
                .find_map(of_app)
        })
    }

    /// The subject's name, for a message.
    pub fn name(&self) -> &'a str {
        self.subject().map_or("the widget", Declaration::name)
    }

    /// Whether the subject builds its own `MaterialApp` or the like.
    pub fn subject_is_app(&self) -> bool {
        let parts = self
            .subject()
            .map(|subject| widget::parts(self.code, subject))
            .unwrap_or_default();
        parts.into_iter().flat_map(Node::calls).any(widget::is_app)
    }
}

struct Walk<'s, 'a> {
    script: &'s Script<'a>,
    /// The helpers that were entered, which say what their parameters stand for.
    via: Vec<Call<'a>>,
}

impl<'a> Walk<'_, 'a> {
    /// The expression that `node` stands for, and whether any widget could stand there.
    fn definition(&mut self, node: Node<'a>) -> Option<(Node<'a>, bool)> {
        let Some(call) = node.as_call() else {
            return match self.script.code.binding_of(node)? {
                Binding::Parameter(parameter, function) => {
                    let caller = self
                        .via
                        .iter()
                        .rfind(|call| self.script.helper(**call) == Some(function))?;
                    Some((
                        caller.argument_for(parameter.name, &function.parameters())?,
                        admits_any(parameter.type_),
                    ))
                }
                Binding::Declared(found) if !self.is_test_code(found) => None,
                Binding::Declared(getter) if getter.kind() == DeclarationKind::Getter => Some((
                    getter.function()?.results().last()?,
                    admits_any(getter.type_()),
                )),
                Binding::Declared(variable) => self.value_of(variable),
                Binding::Bound(..) => None,
            };
        };
        let own_widget =
            widget::class_of(self.script.code, call).filter(|class| self.is_test_code(*class));
        // A widget of the test's own that takes a child is one more way to write a helper.
        let build = own_widget.and_then(|class| class.member("build")?.function());
        let function = self
            .script
            .helper(call)
            .or(build.filter(|it| it.body().calls().any(widget::is_app)))?;
        self.via.push(call);
        Some((
            function.results().last()?,
            admits_any(function.return_type()),
        ))
    }

    fn value_of(&self, variable: Declaration<'a>) -> Option<(Node<'a>, bool)> {
        let name = variable.name();
        let passed = || {
            let class = variable.owner()?;
            let call = self
                .via
                .iter()
                .rfind(|call| call.class_name() == Some(class.name()))?;
            call.argument_for(name, &class.member(call.name())?.parameters())
        };
        let assigned = || {
            self.script
                .phases()
                .into_iter()
                .flat_map(|phase| phase.assignments_to(name))
                .last()
        };
        let value = assigned().or(variable.value()).or_else(passed)?;
        // `find.byWidget(page)` and `page.title` need the variable to stay what it is.
        let is_only_shown = || {
            let uses = variable
                .node()
                .parent()
                .into_iter()
                .flat_map(Node::identifiers)
                .filter(|it| it.text() == name);
            uses.filter_map(Node::parent).all(|user| {
                !user.is(Kind::Access)
                    && user
                        .enclosing_calls()
                        .next()
                        .is_none_or(|it| !matches!(it.name(), "byWidget" | "expect"))
            })
        };
        let is_wrapper = value
            .as_call()
            .is_some_and(|call| widget::child(call).is_some());
        Some((
            value,
            admits_any(variable.type_())
                && (variable.owner().is_some() || is_wrapper && is_only_shown()),
        ))
    }

    fn is_test_code(&self, declaration: Declaration<'_>) -> bool {
        self.script
            .code
            .is_test_code(declaration.node().source().path())
    }
}

fn admits_any(type_: Option<Node<'_>>) -> bool {
    type_.is_none_or(|written| matches!(written.text(), "Widget" | "Widget?" | "Future<Widget>"))
}
