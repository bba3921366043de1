use itertools::Itertools;

use super::{
    need::needs,
    site::{Fix, proposal},
};
use crate::{
    diagnose::explain::Situation,
    project::Codebase,
    repair::{Proposal, Rule, edit::import::add_directive},
    syntax::{DirectiveKind, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-part",
    about: "Adds the `part` directive for a file that says it is part of a library which does not include it.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let needs = needs(situation);
    let symbols = needs
        .iter()
        .flat_map(|(_, needs)| needs)
        .flat_map(|need| &need.ways)
        .map(|(_, it)| *it)
        .collect_vec();
    let declaring = code.sources_where(|file| {
        symbols
            .iter()
            .any(|symbol| symbol.declared_in(file).is_some())
    });
    proposal(declaring.into_iter().filter_map(|part| fix(code, part)))
}

fn fix<'a>(code: &'a Codebase, part: &'a Source) -> Option<Fix<'a>> {
    let library = code.library_of(part);
    if code
        .library_files(library)
        .iter()
        .any(|file| file.path() == part.path())
    {
        return None;
    }
    let uri = part.path().relative_to(&library.path().parent());
    Some(Fix {
        source: library,
        edits: vec![add_directive(library, DirectiveKind::Part, &uri, "")?],
        diagnosis: format!(
            "{} is a part of {}, which does not include it.",
            part.path(),
            library.path()
        ),
        summary: format!("Add part {uri} to {}", library.path()),
    })
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};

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
