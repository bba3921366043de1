use super::{Lack, places_at};
use crate::{
    diagnose::{Cause, explain::Situation},
    patch::{Edit, Patch},
    project::Codebase,
    repair::{
        Proposal, Rule,
        edit::{import::remove_directive, wrap::wrap},
    },
    semantic::Symbol,
    syntax::Source,
    wiring::{MATERIAL, Need},
};

pub const RULE: Rule = Rule {
    name: "contextless-navigation",
    about: "Pumps a `GetMaterialApp` for a widget that navigates, or shows a dialog or snack bar, through `Get`.",
    propose: |situation| propose(situation).into_iter().collect(),
};

pub fn need(cause: &Cause) -> Option<Need> {
    let is_in_get = cause
        .exception()
        .frames
        .first()
        .is_some_and(|top| top.library.starts_with("package:get/get_navigation"));
    (cause.says("contextless navigation") || (is_in_get && cause.says("Null check operator")))
        .then_some(Need::GetApp)
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let lack = Lack::of(situation, need(situation.cause)?)?;
    let mut draft = lack.draft();
    for tree in lack.trees.iter().filter(|tree| !tree.subject_is_app()) {
        if let Some(app) = tree.app() {
            let class = app.class_name()?;
            let name = app.node().identifiers().find(|name| name.text() == class)?;
            let start = app.node().identifiers().next()?.range().start;
            let wrapper = draft.writer(name).app(&format!("Get{class}"));
            draft.edit(
                name,
                [Edit::replace(start..name.range().end, wrapper.constructor)],
            );
        } else {
            let place = *places_at(tree, tree.below_scopes()).first()?;
            let wrapper = draft.writer(place).app("GetMaterialApp");
            draft.edit(place, wrap(place, &[wrapper]));
        }
    }
    let patch = draft.finish();
    let unused = unused_material(&situation.code.with(&patch), &patch);
    Some(lack.described(
        format!("Pump {} in a GetMaterialApp", lack.trees[0].name()),
        patch.then(&unused),
    ))
}

/// Removes the import of Material from the files that had it only for their app widget.
fn unused_material(code: &Codebase, patch: &Patch) -> Patch {
    let removal = |file: &Source| {
        let import = file
            .directives()
            .iter()
            .find(|it| it.uri == MATERIAL && code.library_files(file).len() == 1)?;
        let provides = |symbol| code.export(file.path(), MATERIAL, symbol).is_some();
        let mut names = file.root()?.identifiers().map(|name| name.text());
        let is_unused =
            provides(Symbol::Name("MaterialApp")) && !names.any(|it| provides(Symbol::Name(it)));
        Patch::editing(file, is_unused.then(|| remove_directive(file, import))).ok()
    };
    patch
        .paths()
        .filter_map(|path| removal(code.source(path)?))
        .fold(Patch::default(), |all, one| all.then(&one))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn replaces_the_app_widget_of_the_failing_test() {
        let repair = Sample::recorded("flutter-getx-material-app").repair(&RULE);
        assert_eq!(
            repair.matches("GetMaterialApp(home: page)").count(),
            1,
            "{repair}"
        );
    }

    #[test]
    fn an_app_without_one_cannot_navigate_either() {
        let sample = widget_test(
            "",
            "await t.pumpWidget(MaterialApp(home: Tile()));",
            "contextless navigation",
        );
        sample
            .with(
                "lib/main.dart",
                "import 'tile.dart'; void main() => runApp(MaterialApp(home: Tile()));",
            )
            .is_left_alone_by(&RULE);
    }
}
