use super::site::{Fix, Site, proposal, sites};
use crate::{diagnose::Problem, patch::Edit, repair::Rule};

pub const RULE: Rule = Rule {
    name: "missing-comma",
    about: "Separates arguments or elements that stand on lines of their own.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let tokens = site
        .source
        .root()
        .filter(|_| site.problem == Problem::MissingComma)?
        .tokens();
    let previous = tokens
        .take_while(|it| it.range().start < site.offset)
        .filter(|it| !it.text().is_empty())
        .last()?;
    // Within a line, or before a further indented one, it may be an operator that is missing.
    let is_sibling = previous.last_line() < site.location().line
        && site.source.indent_at(site.offset).len() <= previous.indent().len();
    let at = previous.location();
    (is_sibling && previous.text() != ",").then(|| Fix {
        source: site.source,
        edits: vec![Edit::insert(previous.range().end, ",")],
        diagnosis: format!("A comma is missing at {at}."),
        summary: format!("Add the comma at {at}"),
    })
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};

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
