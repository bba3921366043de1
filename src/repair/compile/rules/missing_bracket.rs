//! The compiler names the bracket that is left open at the end, which is seldom the one that lost its partner.
//! The layout shows which one did.

use itertools::Itertools;

use crate::{
    diagnose::Problem,
    patch::{Edit, splice},
    repair::{
        Rule,
        compile::{
            fix::{Fix, proposal},
            site::sites,
        },
    },
    syntax::{Node, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-bracket",
    about: "Closes a bracket where the layout shows that it ends, if the file then parses.",
    propose: |situation| {
        let open = sites(situation).filter(|site| site.problem == Problem::OpenBracket);
        let files = open.map(|site| site.source).unique_by(|file| file.path());
        proposal(files.filter_map(fix))
    },
};

const INDENT_STEP: usize = 2;

struct Open<'a> {
    bracket: Node<'a>,
    closer: &'static str,
    /// Whether its content starts on the next line, so that its partner starts a line too.
    is_block: bool,
    /// The indentation at which its content has ended.
    margin: usize,
    is_loop_head: bool,
}

fn fix(source: &Source) -> Option<Fix<'_>> {
    let mut tokens = source.root()?.tokens().collect_vec();
    tokens.retain(|token| !token.text().is_empty());
    let (open, index) = first_unclosed(&tokens)?;
    let parses = |edit: &Edit| {
        let text = splice(source.text(), [edit.clone()]);
        let closed = text.map(|text| Source::new(source.path().clone(), text));
        closed.is_ok_and(|closed| closed.valid_root().is_some())
    };
    let ways = closings(&open, tokens[index - 1], tokens.get(index).copied());
    let (edit, at) = (ways.into_iter().find(parses)?, open.bracket.location());
    let diagnosis = format!("The `{}` at {at} is never closed.", open.bracket.text());
    let summary = format!("Close the bracket at {at}");
    Some(Fix::new(source, vec![edit], diagnosis, summary))
}

/// The bracket, and the index of the first token that cannot be inside it.
fn first_unclosed<'a>(tokens: &[Node<'a>]) -> Option<(Open<'a>, usize)> {
    let mut stack: Vec<Open<'a>> = Vec::new();
    for (index, token) in tokens.iter().copied().enumerate() {
        let previous = index.checked_sub(1).map(|before| tokens[before]);
        if let Some(open) =
            stack.pop_if(|open| previous.is_some_and(|previous| open.ends_before(previous, token)))
        {
            return Some((open, index));
        }
        let closer = match token.text() {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            other => {
                stack.pop_if(|open| open.closer == other);
                continue;
            }
        };
        let next = tokens.get(index + 1);
        let content = next.filter(|next| next.line() > token.line());
        // A wrapped header is indented further than the body that follows it.
        let outside_content = content.map_or(usize::MAX, |next| {
            next.indent().len().saturating_sub(INDENT_STEP)
        });
        let outer_margin = stack.last().map_or(0, |outer| outer.margin);
        let margin = token.indent().len().min(outside_content.max(outer_margin));
        let is_loop_head = previous.is_some_and(|previous| previous.text() == "for");
        stack.push(Open {
            bracket: token,
            closer,
            is_block: content.is_some(),
            margin,
            is_loop_head,
        });
    }
    Some((stack.pop()?, tokens.len()))
}

impl Open<'_> {
    fn ends_before(&self, previous: Node<'_>, token: Node<'_>) -> bool {
        let indent = (token.line() > previous.last_line()).then(|| token.indent().len());
        match token.text() {
            own if own == self.closer => {
                self.is_block && indent.is_some_and(|indent| indent < self.margin)
            }
            ")" | "]" | "}" => true,
            ";" if self.closer != "}" && !self.is_loop_head => true,
            _ => indent.is_some_and(|indent| indent <= self.margin),
        }
    }
}

/// The ways to close `open` between two tokens, the likeliest first.
fn closings(open: &Open<'_>, previous: Node<'_>, next: Option<Node<'_>>) -> Vec<Edit> {
    let (closer, end) = (open.closer, previous.range().end);
    let is_line_end = next.is_none_or(|next| next.line() > previous.last_line());
    if !(open.is_block && is_line_end) {
        let is_trailing_comma = is_line_end && previous.text() == ",";
        let comma = is_trailing_comma.then(|| previous.range().start);
        return vec![Edit::insert(comma.unwrap_or(end), closer)];
    }
    let remnant =
        next.filter(|next| next.indent().len() == open.margin && ",;)]".contains(next.text()));
    let line_end = end + previous.source().rest_of_line(end).len();
    let indent = &open.bracket.indent()[..open.margin];
    let lines = ["", ",", ";", ");"]
        .map(|rest| Edit::insert(line_end, format!("\n{indent}{closer}{rest}")));
    let before_remnant = remnant.map(|next| Edit::insert(next.range().start, closer));
    before_remnant.into_iter().chain(lines).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    fn unbalanced(code: &str) -> Sample {
        broken(&[(
            "lib/a.dart",
            &format!("«import|Can't find ')' to match '('.» 'dart:io';\n{code}"),
        )])
    }

    #[test]
    fn restores_what_was_between_the_marks() {
        for code in [
            "f() {\n  for (var i = 0; i < 1; i++) print(g(')', i)‹)›;\n}\n",
            "var a = g([1, 2‹]›);\n",
            "var a = Row(\n  left: Text('a'‹)›,\n  right: b,\n);\n",
            "var a = Row(\n  left: Text(\n    'a',\n  ‹)›,\n  right: b,\n);\n",
            "var a = Row(\n  left: Text(\n    'a', // why\n‹  ),\n›  right: b,\n);\n",
            "class A extends B\n    with C {\n  f() {\n    if (a) {\n      b();\n‹    }\n›  }\n\n  g() {}\n}\n",
            "f() {\n  g(() {\n    a();\n  }‹)›;\n}\n",
            "class A {\n  int a = 0;\n‹}\n›",
        ] {
            let (before, _, after) = code.split(['‹', '›']).collect_tuple().unwrap();
            let repaired = unbalanced(&format!("{before}{after}")).repaired(&RULE, "lib/a.dart");
            assert!(
                repaired.ends_with(&code.replace(['‹', '›'], "")),
                "{repaired}"
            );
        }
    }

    #[test]
    fn a_file_that_was_cut_off_is_left_alone() {
        unbalanced("class A {\n  f() {\n    g(1,").is_left_alone_by(&RULE);
    }
}
