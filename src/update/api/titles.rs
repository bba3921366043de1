//! Renaming what the descriptions of tests, groups and matchers spell out.

use itertools::Itertools;
use regex::Regex;

use crate::{
    patch::Edit,
    semantic::ApiChange,
    syntax::{Call, Kind, Node, Source},
    update::{
        Outdated,
        rewriting::{Edited, Editor},
    },
};

/// Only the names that the code of `file` has just replaced are renamed.
pub fn rename(outdated: Outdated<'_>, api: &ApiChange<'_>, file: &Source) -> Edited {
    let Some(before) = outdated
        .code
        .source(file.path())
        .filter(|before| before.text() != file.text())
    else {
        return Edited::default();
    };
    let [was, is] = [before, file].map(|version| version.identifiers().map(Node::text).counts());
    let mut editor = Editor::new(file);
    for old in was.keys().filter(|name| is.get(*name) < was.get(*name)) {
        let [new] = api.new_names(old)[..] else {
            continue;
        };
        let word = Regex::new(&format!(r"(?-u:\b){}(?-u:\b)", regex::escape(old)));
        let (Ok(word), true) = (word, is.get(new) > was.get(new)) else {
            continue;
        };
        for description in file.calls().filter_map(description) {
            // In a sentence, a plain word may be just that.
            let is_name =
                old.chars().skip(1).any(char::is_uppercase) || !description.text().contains(' ');
            let start = description.range().start;
            let found = word.find_iter(description.text()).filter(|_| is_name);
            editor.add(
                found.map(|found| Edit::replace(start + found.start()..start + found.end(), new)),
            );
        }
    }
    (editor.finish(), Vec::new())
}

fn description(call: Call<'_>) -> Option<Node<'_>> {
    let index = if call.name() == "having" {
        1
    } else {
        call.as_test_block().map(|_| 0)?
    };
    call.positional(index)?.if_kind(Kind::String)
}
