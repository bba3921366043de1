use super::site::{Fix, Site, proposal, sites};
use crate::{diagnose::Problem, patch::Edit, repair::Rule};

pub const RULE: Rule = Rule {
    name: "missing-semicolon",
    about: "Ends a statement that lacks its semicolon.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let length = site
        .error
        .marked_length()
        .filter(|_| site.problem == Problem::MissingSemicolon)?;
    let at = site.location();
    let end = site.source.offset_of(at.line, at.column + length)?;
    ends_statement(site, end).then(|| Fix {
        source: site.source,
        edits: vec![Edit::insert(end, ";")],
        diagnosis: format!("The statement at {at} has no semicolon."),
        summary: format!("Add the semicolon at {at}"),
    })
}

/// The compiler also asks for a semicolon where an operator or a keyword is missing or misspelt.
fn ends_statement(site: Site<'_>, end: usize) -> bool {
    let mut lines = site.source.text()[end..].lines();
    let rest = lines.next().unwrap_or_default().trim_start();
    let next = lines
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let is_continued =
        next.len() - next.trim_start().len() > site.source.indent_at(site.offset).len();
    rest.starts_with('}')
        || ((rest.is_empty() || rest.starts_with("//") || rest.starts_with("/*")) && !is_continued)
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};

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
