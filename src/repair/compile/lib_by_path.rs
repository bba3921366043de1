use super::site::{Fix, compiled_files, proposal};
use crate::{
    diagnose::explain::Situation,
    project::Codebase,
    repair::{Proposal, Rule, edit::import::retarget},
    syntax::{Directive, Source},
};

pub const RULE: Rule = Rule {
    name: "lib-by-path",
    about: "Imports `../lib/x.dart` by its `package:` URI, when the two spellings have made two types of one class.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    // The compiler numbers types that share a name.
    let sees_double =
        |message: &str| message.contains("/*1*/") || message.contains("is imported from both");
    if !situation
        .cause
        .compile_errors()
        .any(|error| sees_double(&error.message))
    {
        return Vec::new();
    }
    let outside_lib = compiled_files(code, situation)
        .into_iter()
        .filter(|file| code.package_uri(file.path()).is_none());
    proposal(outside_lib.flat_map(|file| {
        file.imports()
            .filter_map(move |import| fix(code, file, import))
    }))
}

fn fix<'a>(code: &Codebase, file: &'a Source, import: &Directive) -> Option<Fix<'a>> {
    let target = code
        .resolve_source(file.path(), &import.uri)
        .filter(|_| !import.uri.contains(':'))?;
    let uri = code.package_uri(target.path())?;
    Some(Fix {
        source: file,
        edits: retarget(file, import, &uri),
        diagnosis: format!(
            "{} imports {} by its path, so Dart loads that library twice.",
            file.path(),
            target.path()
        ),
        summary: format!("Import {uri} in {}", file.path()),
    })
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};
    use crate::repair::harness::Sample;

    fn failing_with(message: &str) -> Sample {
        let test = format!("import '../lib/cart.dart';\nvar a = pay(«Cart|{message}»());\n");
        broken(&[
            ("test/a_test.dart", &test),
            ("lib/cart.dart", "class Cart {}\n"),
        ])
    }

    #[test]
    fn a_doubled_type_is_made_one() {
        let sample = failing_with(
            "The argument type 'Cart/*1*/' can't be assigned to the parameter type 'Cart/*2*/'.",
        );
        assert_eq!(
            sample.repair(&RULE),
            "-import '../lib/cart.dart';\n+import 'package:app/cart.dart';\n"
        );
    }

    #[test]
    fn a_path_that_does_no_harm_stays() {
        failing_with("Expected ',' before this.").is_left_alone_by(&RULE);
    }
}
