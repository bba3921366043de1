//! Matchers. Each is replaced only by one that is as strict.

use itertools::Itertools;

use super::{Changes, Rewriter, excerpt::excerpt, scalar::rounded};
use crate::{
    probe::{Value, matcher},
    semantic::{Names, value::quoted},
    syntax::{Call, Kind, Node},
    update::record::{
        observation::{Difference, Ending, Parts},
        site::MATCHERS,
        trace::Traced,
        value::{class_of, evaluate, number},
    },
};

const TYPE_TESTS: Names = Names("isA isInstanceOf TypeMatcher");
const TOLERANCES: Names = Names("delta epsilon precision tolerance");
/// The matchers without operands that have a counterpart for another value.
const CONSTANTS: Names = Names(
    "isTrue isFalse isNull isNotNull isEmpty isNotEmpty isZero findsOne findsOneWidget findsNothing",
);
/// The errors that have matchers of their own, such as `throwsStateError` and `isStateError`.
const NAMED_ERRORS: Names = Names(
    "ArgumentError FormatException RangeError StateError UnimplementedError UnsupportedError",
);

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn is_matcher(&self, node: Node<'a>) -> bool {
        let name = node
            .as_call()
            .map_or(Some(node), Call::name_node)
            .filter(|name| name.is(Kind::Identifier));
        name.is_some_and(|name| {
            let word = name.text();
            let is_known = match node.kind() {
                Kind::Call => MATCHERS.has(word) || TYPE_TESTS.has(word),
                _ => CONSTANTS.has(word) || names_error(word),
            };
            word == "having" || is_known && self.context.code.binding_of(name).is_none()
        })
    }

    pub(super) fn matcher(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let Some(call) = at.node.as_call() else {
            let text = self.constant_matcher(at.node, difference)?;
            return self.replace(at.node, text);
        };
        let operands = match call.name() {
            "having" => vec![call.receiver()?, call.positional(2)?],
            name if TYPE_TESTS.has(name) => {
                let written = call.type_arguments()?.children().next()?;
                return self.class_test(written, difference);
            }
            _ => call.values().collect(),
        };
        self.operands(at, call.name(), &operands, difference)
    }

    /// A matcher class of the tests that is given a number and a tolerance, as `closeTo` is.
    pub(super) fn own_matcher(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let call = at
            .node
            .as_call()
            .filter(|_| difference.ending == Ending::Value)?;
        let class = self
            .context
            .code
            .definition(at.node.source(), call.class_name()?)?;
        let mut parameters = class.member(class.name())?.parameters().into_iter();
        let tolerance = parameters.find(|own| TOLERANCES.has(own.label()))?;
        let tolerance = call
            .named(tolerance.label())
            .or(tolerance.default_value())?;
        let operand = at.at(call.positional(0)?);
        let [old, tolerance] =
            [&operand, &at.at(tolerance)].map(|value| evaluate(value.settled().node));
        self.vet(old.as_ref()?, &difference.new)?;
        let new = rounded(number(&difference.new)?, number(&tolerance?)?);
        self.update(&operand, &Difference::between(old?, new))
    }

    /// Gives a test for the `written` class the new value's. Type arguments stay, if that has any.
    pub(super) fn class_test(
        &mut self,
        written: Node<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        (difference.ending == Ending::Value).then_some(())?;
        let class = self.class_name(written, &difference.new)?;
        let is_generic = self.class(&difference.new).is_some_and(|class| {
            let head = class
                .name_node()
                .map(|name| name.source().rest_of_line(name.range().end));
            head.is_some_and(|head| head.starts_with('<'))
        });
        let arguments = written.child(Kind::TypeArguments).filter(|_| is_generic);
        self.replace(written, class + arguments.map_or("", Node::text))
    }

    /// Updates the `operands` of the matcher `name`.
    pub(super) fn operands(
        &mut self,
        at: &Traced<'a>,
        name: &str,
        operands: &[Node<'a>],
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        if let Some(Parts::Operands(differences)) = &difference.parts {
            let each = operands.iter().copied().zip(differences);
            let changes: Option<Vec<_>> = each
                .map(|(operand, difference)| self.part(&at.at(operand), difference.as_ref()))
                .collect();
            return Some(changes?.concat());
        }
        if difference.ending != Ending::Value {
            return None;
        }
        let Value::List(values) = &difference.old else {
            return None;
        };
        let (old, first) = (values.first()?, at.at(*operands.first()?));
        let new = match (name, old, &difference.new) {
            ("closeTo" | "moreOrLessEquals", _, new) => {
                self.vet(old, new)?;
                rounded(number(new)?, values.get(1).map_or(Some(1e-10), number)?)
            }
            ("findsNWidgets" | "findsExactly", _, Value::Found(1))
                if first.node.is(Kind::Number) =>
            {
                return self.replace(
                    at.node,
                    if name == "findsExactly" {
                        "findsOne"
                    } else {
                        "findsOneWidget"
                    },
                );
            }
            ("findsNWidgets" | "findsExactly", _, Value::Found(count @ 1..)) => {
                Value::Code(count.to_string())
            }
            ("contains" | "startsWith" | "endsWith", Value::Text(part), Value::Text(whole)) => {
                match excerpt(name, part, whole, self.context.swaps) {
                    Some(part) => Value::Text(part),
                    None => return self.vet(old, &difference.new).and(None),
                }
            }
            ("contains", Value::Text(old), Value::List(all) | Value::Set(all)) => {
                let mut rewordings = self.context.swaps.rewordings(old).map(Value::Text);
                rewordings.find(|new| all.contains(new))?
            }
            ("equalsIgnoringCase" | "equalsIgnoringWhitespace" | "isSameColorAs", _, new) => {
                new.clone()
            }
            _ => return None,
        };
        self.update(&first, &Difference::between(old.clone(), new))
    }

    /// What takes the place of a matcher without operands.
    fn constant_matcher(&mut self, node: Node<'a>, difference: &Difference) -> Option<String> {
        let (name, new) = (node.text(), &difference.new);
        if names_error(name) {
            let throws = name.starts_with("throws");
            (throws == (difference.ending == Ending::Threw)).then_some(())?;
            let class = self.class_name(node, new)?;
            return Some(match (NAMED_ERRORS.has(&class), throws) {
                (true, true) => format!("throws{class}"),
                (true, false) => format!("is{class}"),
                (false, true) => format!("throwsA(isA<{class}>())"),
                (false, false) => format!("isA<{class}>()"),
            });
        }
        match (name, new) {
            (_, Value::Found(0)) => None,
            ("findsOne", Value::Found(count)) => Some(format!("findsExactly({count})")),
            ("isNotEmpty", Value::List(_) | Value::Set(_) | Value::Map(_) | Value::Text(_)) => {
                Some("isEmpty".to_owned())
            }
            ("isNotEmpty", _) => None,
            _ if difference.ending != Ending::Value => None,
            _ => self.matcher_for(node, new),
        }
    }

    /// The strictest matcher for `value`, in the style of the file that holds `node`.
    pub(super) fn matcher_for(&mut self, node: Node<'a>, value: &Value) -> Option<String> {
        self.vet(&Value::Opaque, value)?;
        let mut speller = self.speller(node);
        match value {
            Value::Found(_) => matcher::of(speller.writer, value, 0),
            Value::Code(code) if ["null", "true", "false"].contains(&code.as_str()) => {
                matcher::of(speller.writer, value, 0)
            }
            _ => {
                let code = speller.expression(value)?.code;
                Some(if node.source().mentions("equals") {
                    format!("equals({code})")
                } else {
                    code
                })
            }
        }
    }

    /// The matcher for a new element of a list whose `elements` test classes. It checks the fields that they do.
    pub(super) fn matcher_among(
        &mut self,
        at: &Traced<'a>,
        elements: &[Node<'a>],
        value: &Value,
    ) -> Option<String> {
        let calls = elements
            .iter()
            .flat_map(|element| at.at(*element).settled().node.calls())
            .collect_vec();
        let Value::Object(_, fields) = value else {
            return None;
        };
        calls.iter().find(|call| TYPE_TESTS.has(call.name()))?;
        let features = calls
            .iter()
            .rev()
            .filter(|call| call.name() == "having")
            .filter_map(|call| call.positional(0)?.as_function());
        let checked = features.filter_map(|feature| {
            Some((
                feature.parameters().pop()?.name,
                feature.result()?.last_name()?.text(),
            ))
        });
        let checked = checked
            .unique_by(|(_, field)| *field)
            .filter(|(_, field)| fields.contains_key(*field))
            .collect_vec();
        self.type_test(at.node, value, &checked)
    }

    /// `isA<Class>()`, with a `having` for each name of a parameter and field in `checked`.
    pub(super) fn type_test(
        &mut self,
        node: Node<'a>,
        value: &Value,
        checked: &[(&str, &str)],
    ) -> Option<String> {
        let Value::Object(_, fields) = value else {
            return None;
        };
        let mut matcher = format!("isA<{}>()", self.class_name(node, value)?);
        for (parameter, field) in checked {
            let inner = self.matcher_for(node, fields.get(*field)?)?;
            matcher += &format!(
                ".having(({parameter}) => {parameter}.{field}, {}, {inner})",
                quoted(field)
            );
        }
        Some(matcher)
    }

    /// The class of `value`, unless its objects are accidents.
    fn class_name(&mut self, node: Node<'a>, value: &Value) -> Option<String> {
        let class = class_of(value)?;
        self.vet(&Value::Opaque, &Value::Object(class.to_owned(), [].into()))?;
        self.speller(node).class(class)
    }
}

/// Whether `name` is such as `throwsStateError` or `isException`.
fn names_error(name: &str) -> bool {
    let class = name
        .strip_prefix("throws")
        .or(name.strip_prefix("is"))
        .unwrap_or_default();
    NAMED_ERRORS.has(class) || ["Exception", "AssertionError", "FlutterError"].contains(&class)
}
