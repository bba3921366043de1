use crate::{
    diagnose::explain::Situation,
    project::Codebase,
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, proposal},
            missing::{files_declaring, missing_names, symbols_of},
        },
        edit::import::add_directive,
    },
    syntax::{DirectiveKind, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-part",
    about: "Adds the `part` directive for a file that says it is part of a library which does not include it.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let needs = missing_names(situation);
    let all = needs.iter().flat_map(|(_, needs)| needs);
    let declaring = files_declaring(code, &symbols_of(all));
    proposal(declaring.into_iter().filter_map(|part| fix(code, part)))
}

fn fix<'a>(code: &'a Codebase, part: &'a Source) -> Option<Fix<'a>> {
    let library = code.library_of(part);
    let files = code.library_files(library);
    if files.iter().any(|file| file.path() == part.path()) {
        return None;
    }
    let uri = part.path().relative_to(&library.path().parent());
    let edits = vec![add_directive(library, DirectiveKind::Part, &uri, "")?];
    let (part, path) = (part.path(), library.path());
    let diagnosis = format!("{part} is a part of {path}, which does not include it.");
    let summary = format!("Add part {uri} to {path}");
    Some(Fix::new(library, edits, diagnosis, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;

    const BLOC: (&str, &str) = (
        "lib/bloc.dart",
        "import 'dart:async';\n\nvar a = «_Idle|Method not found: '_Idle'.»();\n",
    );

    #[test]
    fn includes_the_part_that_declares_the_name() {
        let sample = broken(&[
            BLOC,
            ("lib/state.dart", "part of 'bloc.dart';\nclass _Idle {}\n"),
        ]);
        assert_eq!(
            sample.repair(&RULE).replace("+\n", ""),
            "+part 'state.dart';\n"
        );
    }

    #[test]
    fn a_library_is_not_made_a_part() {
        broken(&[BLOC, ("lib/state.dart", "class _Idle {}\n")]).is_left_alone_by(&RULE);
    }
}
