use itertools::Itertools;

use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Rule,
        compile::{
            fix::{Fix, proposal},
            scope::{names_at, stray_name},
            site::{Site, sites},
            spelling::{is_misspelling, is_rewording},
        },
    },
};

pub const RULE: Rule = Rule {
    name: "misspelt-name",
    about: "Corrects a name or argument label outside the tests, if exactly one in scope is a slip of the keyboard away.",
    propose: |situation| proposal(sites(situation).filter_map(|site| fix(situation, site))),
};

fn fix<'a>(situation: Situation<'a>, site: Site<'a>) -> Option<Fix<'a>> {
    // A name that only a test uses is one that has yet to be written.
    let written =
        stray_name(situation, site).filter(|_| !situation.code.is_test_code(site.source.path()))?;
    let names = names_at(situation.code, site);
    let only = |is_close: fn(&str, &str) -> bool| {
        let close = names.iter().filter(|name| is_close(written, name));
        close.exactly_one().ok()
    };
    let meant = only(is_misspelling).or_else(|| only(is_rewording))?;
    let is_wanted = sites(situation)
        .any(|other| other.word() == written && situation.code.is_test_code(other.source.path()));
    let (at, edits) = (
        site.location(),
        vec![Edit::replace(site.word_range(), *meant)],
    );
    let diagnosis = format!("{at} says `{written}`, but the name is `{meant}`.");
    let summary = format!("Change {written} to {meant} in {}", at.path);
    (!is_wanted && !names.contains(&written))
        .then(|| Fix::new(site.source, edits, diagnosis, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    const TRACK: &str = "class Media { int seconds = 0; }\nclass Track extends Media { Track({int? volume}); }\n\
                         enum Tone { light, dark }\nint encode(int a) => a;\nint total1 = 0, totals = 0, totale = 0;\n";

    fn using(code: &str) -> Sample {
        broken(&[
            ("lib/a.dart", &format!("import 'track.dart';\n{code}\n")),
            ("lib/track.dart", TRACK),
        ])
    }

    #[test]
    fn corrects_members_values_locals_types_and_labels() {
        for (code, corrected) in [
            (
                "f(Track t) => t.«secnods|The getter 'secnods' isn't defined for the type 'Track'.»;",
                "t.seconds;",
            ),
            (
                "var a = Tone.«ligth|Member not found: 'ligth'.»;",
                "Tone.light;",
            ),
            (
                "f(int amount) => '$«amuont|Undefined name 'amuont'.»';",
                "'$amount';",
            ),
            (
                "Tone a = .«ligth|The static getter or field 'ligth' isn't defined for the type 'Tone'.»;",
                "= .light;",
            ),
            ("«Trakc|Type 'Trakc' not found.»? a;", "Track? a;"),
            (
                "var a = Track(«volme|No named parameter with the name 'volme'.»: 1);",
                "(volume: 1);",
            ),
        ] {
            assert!(
                using(code).repair(&RULE).trim_end().ends_with(corrected),
                "{code}"
            );
        }
    }

    #[test]
    fn never_guesses_at_meaning() {
        using("var a = «decode|Method not found: 'decode'.»(1);").is_left_alone_by(&RULE);
        using("var a = «total|Undefined name 'total'.»;").is_left_alone_by(&RULE);
        let test =
            "import 'package:app/track.dart';\nvar a = «encodes|Method not found: 'encodes'.»(1);";
        broken(&[("test/a_test.dart", test), ("lib/track.dart", TRACK)]).is_left_alone_by(&RULE);
    }

    #[test]
    fn a_member_of_an_unknown_supertype_is_not_misspelt() {
        let code = "class A extends «State|Type 'State' not found.» {\n  int widgets = 0;\n  \
                    f() => «widget|The getter 'widget' isn't defined for the type 'A'.»;\n}";
        using(code).is_left_alone_by(&RULE);
    }
}
