use crate::{
    diagnose::explain::Situation,
    project::Codebase,
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, import_fixes},
            site::compiled_files,
        },
        edit::import::retarget,
    },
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
    let mut errors = situation.cause.compile_errors();
    if !errors.any(|error| sees_double(&error.message)) {
        return Vec::new();
    }
    let mut files = compiled_files(code, situation);
    files.retain(|file| code.package_uri(file.path()).is_none());
    import_fixes(files, |file, import| fix(code, file, import))
}

fn fix<'a>(code: &Codebase, file: &'a Source, import: &Directive) -> Option<Fix<'a>> {
    let path = file.path();
    let target = code.resolve_source(path, &import.uri)?.path();
    let uri = code
        .package_uri(target)
        .filter(|_| !import.uri.contains(':'))?;
    let diagnosis =
        format!("{path} imports {target} by its path, so Dart loads that library twice.");
    let summary = format!("Import {uri} in {path}");
    Some(Fix::new(
        file,
        retarget(file, import, &uri),
        diagnosis,
        summary,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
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
