use itertools::Itertools;

use super::site::{Fix, Site, callees, proposal, sites};
use crate::{
    diagnose::{Problem, explain::Situation},
    patch::Edit,
    project::Codebase,
    repair::Rule,
    semantic::value::{Data, Maker, Slot, Writer},
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Parameter},
};

pub const RULE: Rule = Rule {
    name: "missing-argument",
    about: "Passes a newly required argument in a test: a variable of that name, the value that another test passes, \
            or an empty one. Always for review.",
    propose: |situation| proposal(sites(situation).filter_map(|site| fix(situation, site))),
};

fn fix<'a>(situation: Situation<'a>, site: Site<'a>) -> Option<Fix<'a>> {
    let code = situation.code;
    let Problem::MissingArgument(label) = site.problem else {
        return None;
    };
    // In the app, the value is a decision about behaviour.
    let call = site
        .call()
        .filter(|_| code.is_test_code(site.source.path()))?;
    let declares_label = |callee: &Declaration<'_>| {
        label.is_none_or(|label| {
            callee
                .parameters()
                .iter()
                .any(|parameter| parameter.name == label)
        })
    };
    let callee = callees(code, call)
        .into_iter()
        .filter(declares_label)
        .unique_by(|callee| {
            callee
                .parameters()
                .iter()
                .map(|parameter| parameter.name)
                .join(",")
        })
        .exactly_one()
        .ok()?;

    // The compiler names only the first that is missing.
    let given = call
        .arguments()
        .filter(|argument| argument.label.is_none())
        .count();
    let (named, positional): (Vec<_>, Vec<_>) = callee
        .parameters()
        .into_iter()
        .filter(|parameter| parameter.is_required)
        .partition(|parameter| parameter.is_named);
    let missing = positional
        .into_iter()
        .skip(given)
        .chain(
            named
                .into_iter()
                .filter(|parameter| call.named(parameter.name).is_none()),
        )
        .collect_vec();
    let argument = |parameter: &Parameter<'a>| {
        let value = value_for(code, call, callee, *parameter)?;
        Some(if parameter.is_named {
            format!("{}: {value}", parameter.name)
        } else {
            value
        })
    };
    let arguments: Vec<String> = missing.iter().map(argument).collect::<Option<_>>()?;
    let (names, callee) = (
        missing.iter().map(|parameter| parameter.name).join(", "),
        call.names().join("."),
    );
    (!arguments.is_empty()).then(|| Fix {
        source: site.source,
        edits: vec![appending(call, &arguments)],
        diagnosis: format!("`{callee}` now requires `{names}`, which the tests do not pass."),
        summary: format!(
            "Pass {} to {callee} in {}",
            arguments.join(", "),
            site.source.path()
        ),
    })
}

fn appending(call: Call<'_>, arguments: &[String]) -> Edit {
    let Some(last) = call.arguments().last().map(|argument| argument.node) else {
        return Edit::insert(call.argument_list().range().end - 1, arguments.join(", "));
    };
    let gap = if last.line() > call.argument_list().line() {
        format!(",\n{}", last.indent())
    } else {
        ", ".to_owned()
    };
    Edit::insert(last.range().end, format!("{gap}{}", arguments.join(&gap)))
}

fn value_for<'a>(
    code: &'a Codebase,
    call: Call<'a>,
    callee: Declaration<'a>,
    parameter: Parameter<'a>,
) -> Option<String> {
    let scopes = call
        .node()
        .ancestors()
        .filter(|node| matches!(node.kind(), Kind::Block | Kind::File));
    let mut variables = scopes
        .flat_map(Node::declarations)
        .filter(|declared| declared.node().range().end < call.node().range().start);
    if variables.any(|variable| {
        variable.kind() == DeclarationKind::Variable && variable.name() == parameter.name
    }) {
        return Some(parameter.name.to_owned());
    }
    passed_by_another_test(code, call, parameter).or_else(|| {
        let (type_, file) = code.parameter_type(callee, &parameter)?;
        let mut writer = Writer::new(code, call.node().source());
        let value = Maker::new(&mut writer, code, Data::Empty).data(&Slot::new(
            parameter.name,
            type_,
            file,
        ));
        Some(value?.code)
    })
}

fn passed_by_another_test(
    code: &Codebase,
    call: Call<'_>,
    parameter: Parameter<'_>,
) -> Option<String> {
    let tests =
        code.sources_where(|file| code.is_test_code(file.path()) && file.mentions(parameter.name));
    let calls = tests
        .into_iter()
        .filter_map(|file| file.root())
        .flat_map(Node::calls);
    let mut values = calls
        .filter(|other| other.names() == call.names())
        .filter_map(|other| other.named(parameter.name));
    values
        .find(|value| value.identifiers().next().is_none())
        .map(|value| value.text().to_owned())
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};
    use crate::repair::harness::Sample;

    const ORDER: &str = "enum Size { small }\nclass Order {\n  Order(int id, {required this.note, required Size size});\n  \
                         final String note;\n}\nvoid ship({required Order order}) {}\n";

    fn calling(file: &str, code: &str) -> Sample {
        let code = code.replace('[', "«(|Required named parameter 'note' must be provided.»");
        let code = format!("import 'package:app/order.dart';\nvoid main() {{\n{code}\n}}\n");
        broken(&[(file, &code), ("lib/order.dart", ORDER)]).for_review()
    }

    #[test]
    fn takes_a_variable_then_another_tests_value_then_an_empty_one() {
        for (code, passed) in [
            ("const note = 'a';\nOrder[1);", "note: note"),
            (
                "Order(2, note: 'rush', size: big);\nOrder[1);",
                "note: 'rush'",
            ),
            ("Order[1);", "note: ''"),
        ] {
            let repair = calling("test/a_test.dart", code).repair(&RULE);
            assert!(
                repair.ends_with(&format!("+Order(1, {passed}, size: Size.small);\n")),
                "{repair}"
            );
        }
    }

    #[test]
    fn invents_no_object_and_nothing_in_the_app() {
        calling(
            "test/a_test.dart",
            "ship«(|Required named parameter 'order' must be provided.»);",
        )
        .is_left_alone_by(&RULE);
        calling("lib/a.dart", "Order[1);").is_left_alone_by(&RULE);
    }
}
