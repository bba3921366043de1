use crate::{
    diagnose::explain::{Situation, unseen_design},
    repair::{
        Proposal, Rule,
        edit::{Draft, import::retarget},
        runtime::script::Script,
    },
    semantic::{
        Design,
        library::{CUPERTINO, MATERIAL},
    },
};

pub const RULE: Rule = Rule {
    name: "mixed-material",
    about: "Points a test at `material_ui`, or at the SDK's library, where the app's widgets use that one.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let (code, wanted, mut draft) = (
        situation.code,
        unseen_design(situation)?,
        Draft::of(situation),
    );
    let of_app = code.sources_where(|file| !code.is_test_code(file.path()));
    let copies = Vec::from_iter(of_app.into_iter().filter_map(Design::of_library));
    if copies.is_empty() || copies.iter().any(|copy| *copy != wanted) {
        tracing::debug!("the app itself mixes the copies, or the widget is a dependency's");
        return None;
    }
    for file in Script::all(situation)
        .into_iter()
        .flat_map(|script| script.files)
    {
        for import in file
            .imports()
            .filter(|import| Design::of_uri(&import.uri).is_some_and(|own| own != wanted))
        {
            let library = if import.uri.contains("cupertino") {
                CUPERTINO
            } else {
                MATERIAL
            };
            draft.edit_file(file, retarget(file, import, wanted.uri(library)));
        }
    }
    let uri = wanted.uri(MATERIAL);
    let diagnosis = format!(
        "The app's widgets use {uri}, and cannot see ancestors from the test's other copy of Material."
    );
    Some(Proposal::new(
        diagnosis,
        format!("Import {uri} in the test"),
        draft.finish(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn a_test_follows_the_app_and_never_a_dependency() {
        let (old, new) = (
            "import 'package:flutter/material.dart';",
            "import 'package:material_ui/material_ui.dart';",
        );
        let failing = |import: &str| {
            widget_test(
                "",
                "await t.pumpWidget(Scaffold(body: Tile()));",
                "No Material widget found.",
            )
            .with(
                "lib/tile.dart",
                &format!("{import}\nclass Tile extends StatelessWidget {{}}"),
            )
            .through(
                "debugCheckHasMaterial",
                "package:material_ui/src/debug.dart",
            )
        };
        assert_eq!(failing(new).repair(&RULE), format!("-{old}\n+{new}\n"));
        failing(old).is_left_alone_by(&RULE);
    }
}
