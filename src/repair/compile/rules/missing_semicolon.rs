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
    name: "missing-semicolon",
    about: "Ends a statement that lacks its semicolon.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let length =
        (site.problem == Problem::MissingSemicolon).then(|| site.error.marked_length())??;
    let at = site.location();
    let end = site.source.offset_of(at.line, at.column + length)?;
    let edits = vec![Edit::insert(end, ";")];
    let diagnosis = format!("The statement at {at} has no semicolon.");
    let summary = format!("Add the semicolon at {at}");
    ends_statement(site, end).then(|| Fix::new(site.source, edits, diagnosis, summary))
}

/// The compiler also asks for a semicolon where an operator or a keyword is missing or misspelt.
fn ends_statement(site: Site<'_>, end: usize) -> bool {
    let mut lines = site.source.text()[end..].lines();
    let rest = lines.next().unwrap_or_default().trim_start();
    let next = lines.find(|line| !line.trim().is_empty()).unwrap_or("");
    let is_continued =
        next.len() - next.trim_start().len() > site.source.indent_at(site.offset).len();
    rest.starts_with('}')
        || ((rest.is_empty() || rest.starts_with("//") || rest.starts_with("/*")) && !is_continued)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;

    #[test]
    fn goes_after_the_token_and_before_a_comment() {
        let sample = broken(&[(
            "lib/a.dart",
            "var a = «'é😀'|Expected ';' after this.» // why\nvar b = 1;\n",
        )]);
        assert_eq!(
            sample.repaired(&RULE, "lib/a.dart"),
            "var a = 'é😀'; // why\nvar b = 1;\n"
        );
    }

    #[test]
    fn a_missing_operator_is_not_a_missing_semicolon() {
        for code in [
            "f() { var a = «b|Expected ';' after this.» c; }",
            "var a = «b|Expected ';' after this.»\n    c;",
        ] {
            broken(&[("lib/a.dart", code)]).is_left_alone_by(&RULE);
        }
    }
}
