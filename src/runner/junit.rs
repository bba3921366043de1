//! Reading JUnit XML.

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::{Stage, Status, TestResult, expected::Reported, paths::Paths};
use crate::path::RelPath;

/// The test cases in `text`, which may have other output around it. `is_suite` tells a file from a class's name.
pub(super) fn read(
    text: &str,
    paths: &Paths,
    is_suite: impl Fn(&RelPath) -> bool,
) -> Vec<Reported> {
    let xml = || {
        let (start, last) = (text.find("<testsuite")?, text.rfind("</testsuite")?);
        text.get(start..=last + text[last..].find('>')?)
    };
    let Some(document) = xml().and_then(|xml| Document::parse(xml).ok()) else {
        return Vec::new();
    };
    let entry = |case: Node<'_, '_>| {
        let names_of = |node| ["file", "classname", "name"].map(|key| Node::attribute(&node, key));
        let names = case.ancestors().flat_map(names_of);
        let file = names.filter_map(|name| paths.file(name?)).find(&is_suite);
        let class = case.attribute("classname").filter(|_| file.is_none());
        let name = class.into_iter().chain(case.attribute("name")).join(" ");
        let child = |tags: &[&str]| {
            case.children()
                .find(|child| tags.contains(&child.tag_name().name()))
        };
        let test = match child(&["failure", "error"]) {
            Some(failure) => {
                let text = failure.text().filter(|text| !text.trim().is_empty());
                let error = text.or(failure.attribute("message")).unwrap_or_default();
                TestResult::failed(&name, Stage::Test, &paths.relative(error.trim()))
            }
            None if child(&["skipped"]).is_some() => TestResult::new(&name, Status::Skipped),
            None => TestResult::new(&name, Status::Passed),
        };
        (file, test)
    };
    let nodes = document.descendants();
    let cases = nodes.filter(|node| node.has_tag_name("testcase"));
    cases.map(entry).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn cases(text: &str) -> String {
        let entries = read(text, &Paths::new("/app".into(), &RelPath::root()), |path| {
            path.extension() == Some("js")
        });
        entries
            .iter()
            .map(|(file, test)| {
                format!(
                    "{file:?} {} {:?} {:?}",
                    test.name, test.status, test.log.errors
                )
            })
            .join("\n")
    }

    #[test]
    fn reads_nested_suites_amid_other_output() {
        let text = r#"make: running
            <?xml version="1.0"?><testsuites><testsuite name="/app/a.js"><testsuite name="cart">
              <testcase name="adds &amp; sums"><failure message="short">at /app/b.js:1</failure></testcase>
            </testsuite></testsuite><testsuite><testcase classname="Tax" name="b"><skipped/></testcase></testsuite>
            </testsuites> done"#;
        assert_eq!(
            cases(text),
            "Some(\"a.js\") adds & sums Failed [\"at b.js:1\\n\"]\nNone Tax b Skipped []"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn broken_text_yields_no_case(text in "(<testsuite>|</testsuite|<testcase |é|>){0,8}") {
            prop_assert_eq!(cases(&text), "");
        }
    }
}
