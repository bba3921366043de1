use crate::{
    diagnose::Problem,
    patch::Edit,
    repair::{
        Rule,
        compile::{
            fix::{Fix, proposal},
            site::{Site, sites},
        },
    },
    syntax::{Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "theme-data",
    about: "Changes `CardTheme`, `DialogTheme` and their like to the `…ThemeData` that newer Flutter asks for.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let Problem::WrongType { given, wanted } = site.problem else {
        return None;
    };
    let (old, new) = (given.trim_end_matches('?'), wanted.trim_end_matches('?'));
    if !old.ends_with("Theme") || new.strip_suffix("Data") != Some(old) {
        return None;
    }
    // The value may come from a variable or function of the same file. `CardTheme.of` and the widget stay.
    let is_data = |name: &Node<'_>| {
        let call = name.enclosing_calls().next().filter(|call| {
            call.names().contains(&old) && call.argument_list().range().start > name.range().start
        });
        call.map_or_else(
            || name.enclosing(Kind::Type).is_some(),
            |call| call.name() == old && call.named("child").is_none(),
        )
    };
    let names = site
        .source
        .identifiers()
        .filter(|name| name.text() == old && is_data(name));
    let edits = names.map(|name| Edit::replace(name.range(), new)).collect();
    let diagnosis =
        format!("This version of Flutter takes a `{new}` where older ones took a `{old}`.");
    let summary = format!("Change {old} to {new} in {}", site.source.path());
    Some(Fix::new(site.source, edits, diagnosis, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    fn passing(given: &str, wanted: &str) -> Sample {
        let code = format!(
            "{given} get card => const {given}(elevation: 1);\nvar b = [{given}.of(c), {given}(child: d)];\n\
             var a = ThemeData(cardTheme: «card|The argument type '{given}' can't be assigned to the parameter type '{wanted}'.»);\n"
        );
        broken(&[("lib/a.dart", &code)])
    }

    #[test]
    fn renames_the_data_and_not_the_widget() {
        assert_eq!(
            passing("CardTheme", "CardThemeData?").repair(&RULE),
            "-CardTheme get card => const CardTheme(elevation: 1);\n+CardThemeData get card => const CardThemeData(elevation: 1);\n"
        );
    }

    #[test]
    fn other_mismatches_are_left_alone() {
        passing("User", "UserData").is_left_alone_by(&RULE);
    }
}
