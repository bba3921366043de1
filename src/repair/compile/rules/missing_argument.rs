use itertools::Itertools;

use crate::{
    diagnose::{Problem, explain::Situation},
    patch::Edit,
    repair::{
        Rule,
        compile::{
            fix::{Fix, proposal},
            site::{Site, callees, sites},
        },
        edit::prerequisites,
    },
    semantic::value::{Data, Slot, Writer},
    syntax::{Call, Declaration, Parameter},
};

pub const RULE: Rule = Rule {
    name: "missing-argument",
    about: "Passes a newly required argument in a test: a variable of that name or class, the value that another test passes, \
            or an empty one. Always for review.",
    propose: |situation| proposal(sites(situation).filter_map(|site| fix(situation, site))),
};

fn fix<'a>(situation: Situation<'a>, site: Site<'a>) -> Option<Fix<'a>> {
    let code = situation.code;
    let Problem::MissingArgument(label) = site.problem else {
        return None;
    };
    // In the app, the value is a decision about behaviour.
    let path = site.source.path();
    let call = site.call().filter(|_| code.is_test_code(path))?;
    let names = |callee: &Declaration<'a>| {
        let parameters = callee.parameters().into_iter();
        parameters.map(|parameter| parameter.name).collect_vec()
    };
    let mut callees = callees(code, call);
    callees.retain(|callee| label.is_none_or(|label| names(callee).contains(&label)));
    let callee = callees.into_iter().unique_by(names).exactly_one().ok()?;

    // The compiler names only the first that is missing.
    let given = call
        .arguments()
        .filter(|given| given.label.is_none())
        .count();
    let parameters = callee.parameters().into_iter();
    let required = parameters.filter(|parameter| parameter.is_required);
    let (mut named, positional): (Vec<_>, Vec<_>) =
        required.partition(|parameter| parameter.is_named);
    named.retain(|parameter| call.named(parameter.name).is_none());
    let missing = positional.iter().skip(given).chain(&named).collect_vec();
    let mut writer = Writer::new(code, site.source);
    let argument = |parameter: &&Parameter<'a>| {
        let slot = Slot::of(code, callee, parameter);
        let known = writer.known_argument(call, callee, parameter);
        let value = known.or_else(|| writer.maker(Data::Empty).data(&slot))?;
        Some(slot.argument(&value).code)
    };
    let arguments: Vec<String> = missing.iter().map(argument).collect::<Option<_>>()?;
    let names = missing.iter().map(|parameter| parameter.name).join(", ");
    let (callee, mut edits) = (
        call.dotted_name(),
        prerequisites(&writer, arguments.join(" ")),
    );
    edits.push(appending(call, &arguments));
    let diagnosis = format!("`{callee}` now requires `{names}`, which the tests do not pass.");
    let summary = format!("Pass {} to {callee} in {path}", arguments.join(", "));
    (!arguments.is_empty()).then(|| Fix::new(site.source, edits, diagnosis, summary))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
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
