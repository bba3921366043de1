//! A run as JUnit XML.

use std::io;

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::escape::printable;
use crate::outcome::{Record, TestVerdict};

/// Tells the line breaks in text from those of the layout. No printable text holds it.
const LINE_BREAK: &str = "\u{2028}";

type Case<'a> = (&'a str, TestVerdict<'a>);

pub fn render(record: &Record) -> io::Result<String> {
    let suites = record.verdicts();
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = counts(suites.values().flatten());
    let top = xml
        .create_element("testsuites")
        .with_attribute(("name", "testmend"));
    top.with_attributes(all.iter().map(|(key, count)| (*key, count.as_str())))
        .write_inner_content(|xml| {
            for (suite, cases) in &suites {
                let (file, own) = (text(suite.as_str()), counts(cases.iter()));
                xml.create_element("testsuite")
                    .with_attributes([
                        ("name", file.as_str()),
                        ("timestamp", &record.finished.strftime("%FT%T").to_string()),
                    ])
                    .with_attributes(own.iter().map(|(key, count)| (*key, count.as_str())))
                    .write_inner_content(|xml| {
                        cases
                            .iter()
                            .try_for_each(|case| write_case(xml, &file, case))
                    })?;
            }
            Ok(())
        })?;
    // Spelled so, the text is the same to a parser, and starts no line and no command in the log of a CI job.
    Ok(String::from_utf8_lossy(&xml.into_inner())
        .replace(LINE_BREAK, "&#10;")
        .replace("##", "#&#35;")
        + "\n")
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case<'a>> + Clone) -> [(&'static str, String); 3] {
    let count = |keep: fn(&TestVerdict<'_>) -> bool| {
        cases
            .clone()
            .filter(|(_, verdict)| keep(verdict))
            .count()
            .to_string()
    };
    [
        ("tests", count(|_| true)),
        (
            "failures",
            count(|verdict| matches!(verdict, TestVerdict::Failed(_))),
        ),
        (
            "skipped",
            count(|verdict| matches!(verdict, TestVerdict::Skipped)),
        ),
    ]
}

fn write_case(xml: &mut Writer<Vec<u8>>, file: &str, (name, verdict): &Case<'_>) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([
        ("name", &*text(name)),
        ("classname", file),
        ("file", file),
    ]);
    match verdict {
        TestVerdict::Passed => case.write_empty(),
        TestVerdict::Skipped => {
            case.write_inner_content(|xml| xml.create_element("skipped").write_empty().map(drop))
        }
        TestVerdict::Failed(cause) => case.write_inner_content(|xml| {
            let details = [
                Some(&cause.explanation),
                Some(&cause.details),
                cause.note.as_ref(),
            ]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty());
            xml.create_element("failure")
                .with_attributes([("message", &*text(&cause.message)), ("type", &cause.kind)])
                .write_text_content(BytesText::new(&text(&itertools::join(details, "\n"))))
                .map(drop)
        }),
    }
    .map(drop)
}

/// XML has no way to spell control characters, nor these two.
fn text(text: &str) -> String {
    printable(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('\n', LINE_BREAK)
}
