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
};

pub const RULE: Rule = Rule {
    name: "missing-comma",
    about: "Separates arguments or elements that stand on lines of their own.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let root = (site.problem == Problem::MissingComma).then(|| site.source.root())??;
    let earlier = root
        .tokens()
        .take_while(|token| token.range().start < site.offset);
    let previous = earlier.filter(|token| !token.text().is_empty()).last()?;
    // Within a line, or before a further indented one, it may be an operator that is missing.
    let is_sibling = previous.last_line() < site.location().line
        && site.source.indent_at(site.offset).len() <= previous.indent().len();
    let at = previous.location();
    let edits = vec![Edit::insert(previous.range().end, ",")];
    let diagnosis = format!("A comma is missing at {at}.");
    let fix = Fix::new(
        site.source,
        edits,
        diagnosis,
        format!("Add the comma at {at}"),
    );
    (is_sibling && previous.text() != ",").then_some(fix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;

    #[test]
    fn only_between_lines_of_one_depth() {
        let with_gap = |gap| {
            broken(&[(
                "lib/a.dart",
                &format!("var a = f(\n  a: g(){gap}«b|Expected ',' before this.»: 1,\n);"),
            )])
        };
        assert_eq!(
            with_gap(" // why\n  ").repair(&RULE),
            "-  a: g() // why\n+  a: g(), // why\n"
        );
        with_gap(" ").is_left_alone_by(&RULE);
        with_gap("\n      ").is_left_alone_by(&RULE);
    }
}
