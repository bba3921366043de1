//! The table of modules in ARCHITECTURE.md is complete, and each module uses only those before it.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;

/// The first column of the map, from the top.
fn layers() -> Vec<String> {
    let page = include_str!("../ARCHITECTURE.md");
    let map = page
        .split("\n## ")
        .find(|section| section.starts_with("Map"))
        .unwrap();
    let cells = map
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('|').next());
    cells
        .flat_map(|cell| cell.split(','))
        .map(|name| name.trim().trim_matches('`').to_owned())
        .collect()
}

/// The first word of each path from the crate's root, also inside `crate::{…}`.
fn modules_used_by(code: &str) -> BTreeSet<String> {
    let word = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|letter| letter.is_alphanumeric() || *letter == '_')
            .collect()
    };
    let mut used = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        used.insert(word(path));
        let mut depth = 0;
        for (offset, letter) in path.char_indices().filter(|_| path.starts_with('{')) {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => _ = used.insert(word(&path[offset + 1..])),
                _ => {}
            }
        }
    }
    used.remove("");
    used
}

#[test]
fn reads_plain_and_grouped_paths() {
    let used = modules_used_by(
        "use crate::{\n    a::{b, c},\n    d::E,\n};\nfn f() { crate::g::h({ i, j }) }",
    );
    assert_eq!(Vec::from_iter(used), ["a", "d", "g"]);
}

#[test]
fn each_module_uses_only_those_before_it() {
    let (layers, source) = (layers(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    // Tests may use anything.
    let is_of_tests =
        Regex::new(r"(^|/)(\w*tests|testing|fake|repair/harness|provider/script)(\.rs|/)").unwrap();
    let inline_tests = Regex::new(r"#\[cfg\((all\()?test.*\nmod \w+ \{").unwrap();
    let (mut modules, mut upward) = (BTreeSet::new(), Vec::new());
    for entry in ignore::Walk::new(&source).flatten() {
        let name = entry
            .path()
            .strip_prefix(&source)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        if !name.ends_with(".rs")
            || ["lib.rs", "main.rs"].contains(&name.as_str())
            || is_of_tests.is_match(&name)
        {
            continue;
        }
        let module = name.split(['/', '.']).next().unwrap().to_owned();
        let own = layers
            .iter()
            .position(|layer| *layer == module)
            .unwrap_or_else(|| panic!("the map lacks {module}"));
        let text = fs::read_to_string(entry.path()).unwrap();
        let used = modules_used_by(inline_tests.split(&text).next().unwrap());
        upward.extend(
            used.into_iter()
                .filter(|used| !layers[..=own].contains(used))
                .map(|used| format!("{name} uses {used}")),
        );
        modules.insert(module);
    }
    assert_eq!(upward, [""; 0]);
    assert_eq!(modules, layers.into_iter().collect());
}
