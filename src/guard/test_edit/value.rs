//! The values that new set-up hands to the code under test. None may do its work or hold the expected result.

use itertools::Itertools;

use super::{
    Objections, Proof,
    addition::{not_set_up, swallows},
    set_up::screen_setting,
    when,
};
use crate::{
    guard::{
        checks::statements,
        objection::{quote, reject, review},
        scene::{Constant, Sample},
        vocabulary::{Vocabulary, set_up::*},
    },
    semantic::{files_naming, uses_of},
    syntax::{Call, Declaration, DeclarationKind, Function, Kind, Node, Source, TestBlockKind},
};

/// The expectations of this many users of a shared helper are read.
const MAX_USERS: usize = 40;
/// How many builders may call one another. It also ends a recursion.
const MAX_BUILDERS: usize = 3;

impl<'a> Proof<'_, 'a> {
    pub(super) fn value(&self, value: Node<'a>) -> Objections {
        let is_neutral = |node: Node<'a>| {
            node.as_call().is_some_and(|call| {
                call.class_name().is_some_and(|it| NEUTRAL_VALUES.has(it))
                    || call.names().first() == Some(&"find")
                        && is_inert(node)
                        && !node.descendants().any(|it| it.is(Kind::Closure))
            })
        };
        let judge = |node: Node<'a>| match node.kind() {
            Kind::String | Kind::Number => self.supplied_answer(node),
            Kind::Identifier if node.is_label() || node.is_member_name() => {
                when(SCREEN_SETTINGS.has(node.text()), || screen_setting(node))
            }
            Kind::Identifier => self.named_value(node),
            Kind::Call if !is_neutral(node) => node
                .as_call()
                .map(|call| self.made_value(call))
                .unwrap_or_default(),
            Kind::Cascade
                if node.token("=").is_some()
                    || node.children().any(|it| it.token("=").is_some()) =>
            {
                vec![not_set_up(node)]
            }
            Kind::AssignmentTarget | Kind::Try | Kind::Loop => {
                vec![not_set_up(node.parent().unwrap_or(node))]
            }
            _ => Vec::new(),
        };
        self.step(value, || {
            value
                .descendants_entering(|node| !is_neutral(node))
                .flat_map(judge)
                .collect()
        })
    }

    fn supplied_answer(&self, literal: Node<'a>) -> Objections {
        let value = Constant::of(self.scene.after, literal).filter(Constant::is_telling);
        let is_expected = |value| {
            self.expected_around(literal)
                .iter()
                .any(|it| Constant::is_part_of(&value, it))
        };
        when(value.is_some_and(is_expected), || {
            reject(
                literal,
                format!(
                    "new set-up supplies {}, which the test expects of the code",
                    quote(literal)
                ),
            )
        })
    }

    /// What the tests expect that code at `place` is set-up for.
    fn expected_around(&self, place: Node<'a>) -> Vec<Constant> {
        let block = place
            .enclosing_test_blocks()
            .find(|it| matches!(it.kind, TestBlockKind::Test | TestBlockKind::Group));
        let mut scopes = vec![block.map_or(self.old_root, |block| block.call.node())];
        if self.old_root.test_blocks().next().is_none() {
            let (code, names) = (self.scene.before, self.old_root.source().declared_names());
            let mut users = files_naming(code, names);
            users.retain(|user| code.is_test_code(user.path()));
            scopes.extend(users.into_iter().take(MAX_USERS).filter_map(Source::root));
        }
        scopes
            .into_iter()
            .flat_map(|scope| Sample::of(scope, &[]).expected)
            .collect()
    }

    /// What the patch itself declares is judged as if it stood here.
    fn named_value(&self, name: Node<'a>) -> Objections {
        let is_own = |found: &Declaration<'a>| found.node().contains(name);
        let Some(found) = self
            .meaning(name)
            .filter(|found| !is_own(found) && self.is_new(*found))
        else {
            return Vec::new();
        };
        match found.function() {
            _ if found.is_type() => self.fakes(found),
            Some(function) => self.value(function.body()),
            None => found
                .value()
                .map(|value| self.value(value))
                .unwrap_or_default(),
        }
    }

    fn made_value(&self, call: Call<'a>) -> Objections {
        let node = call.node();
        let function = self.callee(call);
        match (call.class_name(), self.class_of(call)) {
            (Some(class), _) if DISPLAYS.has(class) => {
                vec![reject(
                    node,
                    format!(
                        "{} in set-up could be found in place of the app's own",
                        quote(node)
                    ),
                )]
            }
            (_, Some(own)) if !self.is_test_code(own) => self.overridden_defaults(call, own),
            (Some(_), _) => Vec::new(),
            _ if swallows(node) => vec![not_set_up(node)],
            _ if LOOKUPS.has(call.name()) || self.is_done_by_the_app(call) => Vec::new(),
            // A factory function. What the patch adds is judged by its name.
            _ if call.receiver().is_none()
                && function.is_some_and(|it| it.type_().is_some_and(|it| it.text() != "void"))
                && (!function.is_some_and(|it| self.is_test_code(it) && !self.is_new(it))
                    || self.only_builds(node)) =>
            {
                Vec::new()
            }
            _ => vec![review(
                node,
                format!(
                    "{} in set-up may do some of the work under test",
                    quote(node)
                ),
            )],
        }
    }

    /// Like [`is_inert`], but it may call the project's builders, such as `Loan aLoan() => Loan(…)`.
    pub(super) fn only_builds(&self, node: Node<'a>) -> bool {
        self.only_builds_within(node, MAX_BUILDERS)
    }

    fn only_builds_within(&self, node: Node<'a>, depth: usize) -> bool {
        is_inert_but_for(node, |call| {
            let builder = self.callee(call).filter(|it| !self.is_new(*it));
            let body = builder.and_then(Declaration::function).map(Function::body);
            depth > 0 && body.is_some_and(|body| self.only_builds_within(body, depth - 1))
        })
    }

    /// As in `Bloc()..add(Started())`, where the app's own provider does the same.
    fn is_done_by_the_app(&self, call: Call<'a>) -> bool {
        let (code, whole) = (self.scene.before, call.node().enclosing(Kind::Cascade));
        let mut around =
            uses_of(code, call.name(), |path| !code.is_test_code(path)).flat_map(Node::ancestors);
        whole.is_some_and(|whole| {
            around.any(|known| known.is(Kind::Cascade) && known.spelled_like(whole))
        })
    }

    /// A default is what the app gets. A test that sets another value no longer checks it.
    pub(super) fn overridden_defaults(&self, call: Call<'a>, class: Declaration<'a>) -> Objections {
        let parameters = class
            .member(call.name())
            .map(Declaration::parameters)
            .unwrap_or_default();
        let is_data = |value: Node<'a>| {
            let value = Constant::follow(self.scene.after, value);
            matches!(
                value.kind(),
                Kind::String | Kind::Number | Kind::Boolean | Kind::Access
            ) || matches!(value.kind(), Kind::List | Kind::SetOrMap)
                && value.children().next().is_some()
        };
        let optional = parameters
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_required && it.name != "key");
        let given = optional.filter_map(|(index, it)| {
            if it.is_named {
                call.named(it.name)
            } else {
                call.positional(index)
            }
        });
        let objection = |value| {
            review(
                value,
                format!(
                    "{} replaces a default, and so is an input of the test",
                    quote(value)
                ),
            )
        };
        given
            .filter(|value| is_data(*value))
            .map(objection)
            .collect()
    }

    /// A new class, and each new class that it leads to.
    fn fakes(&self, class: Declaration<'a>) -> Objections {
        let mut classes = vec![class];
        for index in 0.. {
            let Some(user) = classes.get(index) else {
                break;
            };
            let named = user
                .node()
                .identifiers()
                .filter_map(|name| self.meaning(name));
            let new = named.filter(|it| it.is_type() && self.is_test_code(*it) && self.is_new(*it));
            classes.extend(
                new.filter(|it| !classes.contains(it))
                    .unique_by(|it| it.node())
                    .collect_vec(),
            );
        }
        classes
            .into_iter()
            .flat_map(|class| self.fake(class))
            .collect()
    }

    /// A new class may stand in for an interface or a plugin. For real code, it may only do nothing.
    fn fake(&self, class: Declaration<'a>) -> Objections {
        let own = |written: Node<'a>| {
            self.scene
                .after
                .definition(written.source(), written.type_name())
        };
        let inherited = class
            .supertypes()
            .filter_map(own)
            .flat_map(Declaration::members);
        let real = inherited
            .filter(|member| member.function().is_some())
            .map(Declaration::name)
            .collect_vec();
        let extended = class
            .superclass()
            .and_then(own)
            .filter(|above| !above.has_modifier("abstract"));
        let judge = |member: Declaration<'a>| {
            let is_idle = member.function().is_some_and(does_nothing)
                || member.kind() == DeclarationKind::Constructor && extended.is_none();
            if extended.is_some() || real.contains(&member.name()) && !is_idle {
                return vec![reject(
                    member.node(),
                    format!("`{}` takes the place of real code", member.qualified_name()),
                )];
            }
            let is_foreign = |target: &Node<'a>| {
                let variable = target
                    .identifiers()
                    .next()
                    .and_then(|name| self.meaning(name));
                variable.is_some_and(|it| !class.node().contains(it.node()) && !self.is_new(it))
            };
            if let Some(target) = member
                .node()
                .descendants()
                .filter_map(Node::assigned)
                .find(is_foreign)
            {
                return vec![reject(
                    target,
                    format!("the fake sets {}, which is not its own", quote(target)),
                )];
            }
            let literals = member
                .node()
                .descendants()
                .filter(|it| matches!(it.kind(), Kind::String | Kind::Number));
            literals
                .flat_map(|literal| self.supplied_answer(literal))
                .collect()
        };
        class.members().flat_map(judge).collect()
    }

    /// The classes that some code names or holds in a variable, each followed by what it stands in for.
    pub(super) fn types_in(&self, node: Node<'a>) -> Vec<&'a str> {
        let is_class = |name: &Node<'a>| {
            name.text()
                .trim_start_matches('_')
                .starts_with(char::is_uppercase)
        };
        let own = node.as_call().map_or(vec![node], |call| {
            call.type_arguments()
                .into_iter()
                .chain([call.argument_list()])
                .collect()
        });
        let own = if node
            .as_call()
            .is_some_and(|call| call.class_name() == Some(call.name()))
        {
            vec![node]
        } else {
            own
        };
        let first = own
            .into_iter()
            .flat_map(Node::identifiers)
            .filter(|name| name.is_bare_name())
            .find_map(|name| {
                if is_class(&name) {
                    Some(name)
                } else {
                    self.meaning(name)?.node().identifiers().find(is_class)
                }
            });
        let class = first
            .and_then(|name| self.meaning(name))
            .filter(|class| self.is_test_code(*class));
        let above = class
            .into_iter()
            .flat_map(Declaration::supertypes)
            .map(Node::type_name)
            .filter(|it| !DOUBLES.has(it));
        above.chain(first.map(Node::text)).collect()
    }
}

/// Whether evaluating the node only builds values.
pub(super) fn is_inert(node: Node<'_>) -> bool {
    is_inert_but_for(node, |_| false)
}

fn is_inert_but_for<'a>(node: Node<'a>, is_harmless: impl Fn(Call<'a>) -> bool) -> bool {
    node.descendants_entering(|part| !part.is(Kind::Closure))
        .all(|part| match part.as_call() {
            Some(call) => {
                call.class_name() == Some(call.name())
                    || call.const_keyword().is_some()
                    || is_factory(call)
                    || is_harmless(call)
            }
            None => !matches!(
                part.kind(),
                Kind::AssignmentTarget | Kind::Cascade | Kind::Await
            ),
        })
}

fn is_factory(call: Call<'_>) -> bool {
    call.class_name().is_some() && FACTORIES.has(call.name())
        || FINDER_PARTS.has(&call.names().join("."))
}

/// Whether a function is empty, completes with nothing, or only says that it is not implemented.
pub(super) fn does_nothing(function: Function<'_>) -> bool {
    statements(function.body()).into_iter().all(|statement| {
        let words = Vocabulary::of(statement);
        let mut names = statement.identifiers().map(Node::text);
        let has_data = statement.descendants().any(|it| {
            matches!(
                it.kind(),
                Kind::String | Kind::Number | Kind::Boolean | Kind::List
            )
        });
        !has_data
            && names.all(|name| matches!(name, "Future" | "value") || words.stub_errors.has(name))
    })
}
