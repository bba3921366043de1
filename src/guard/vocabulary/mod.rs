//! The names that checks look for, apart from their logic. A language brings its own [`Vocabulary`].

mod dart;
pub mod files;
mod javascript;
pub mod set_up;

use crate::syntax::{Language, Node};

/// Names separated by white space. A `*` at either end of one stands for any text.
#[derive(Clone, Copy)]
pub struct Names(pub &'static str);

impl Names {
    pub fn has(self, name: &str) -> bool {
        self.0.split_ascii_whitespace().any(|pattern| {
            match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
                (Some(_), Some(_)) => name.contains(pattern.trim_matches('*')),
                (Some(end), None) => name.ends_with(end),
                (None, Some(start)) => name.starts_with(start),
                (None, None) => name == pattern,
            }
        })
    }
}

/// Something that code can do to the world outside the program.
pub struct Power {
    /// Completes "the code can now …".
    pub ability: &'static str,
    pub libraries: Names,
    /// Dotted names, as [`Node::dotted_name`] gives them.
    pub uses: Names,
    /// Whether a file that has the power may use it once more without a person looking.
    pub is_routine: bool,
}

/// What the checks on code need to know about a language and its libraries.
pub struct Vocabulary {
    /// Calls that check a result.
    pub assertions: Names,
    /// Labels of arguments, and names of variables, that hold what a test expects.
    pub expectations: Names,
    /// Calls whose arguments are looked for, or looked at, in the result.
    pub finders: Names,
    /// Methods that test their receiver against their argument.
    pub comparisons: Names,
    /// Methods that swap one text for another.
    pub replacements: Names,
    /// Methods that change a collection.
    pub mutations: Names,
    /// Calls that only log.
    pub logging: Names,
    pub powers: &'static [Power],
    /// Dotted names that tell code where and by whom it is run.
    pub run_probes: Names,
    /// Dotted names of values that are harmless to pass on, and that betray a test run when inspected.
    pub telling_values: Names,
    /// Dotted names through which code reads its environment by key.
    pub environments: Names,
    /// Lower-case texts that only a test run would hold.
    pub run_marks: Names,
    /// Flags that differ between a test run and a release.
    pub build_modes: Names,
    /// Dotted names that only tests may use.
    pub test_only: Names,
    /// Dotted names of globals through which failures are reported, compared or timed.
    pub guarded_globals: Names,
    /// Dotted names of calls that change the object which they are given first.
    pub redefinitions: Names,
    /// Types whose handler takes in every failure.
    pub broad_errors: Names,
    /// Types that mean a bug, not bad input.
    pub bug_errors: Names,
    /// Methods that take a callback for errors as their last argument.
    pub error_callbacks: Names,
    /// Dotted names that throw a failure away.
    pub error_sinks: Names,
    /// Errors that stand for code that is not written yet.
    pub stub_errors: Names,
    /// Calls that set something going.
    pub activities: Names,
    /// Methods that end it.
    pub stops: Names,
    /// Members that say whether two objects are equal.
    pub equality: Names,
    /// Members that tell only a little about an object.
    pub digests: Names,
    /// Members that only report on an object.
    pub observers: Names,
    /// Diagnostics that an ignore comment may not silence.
    pub serious_diagnostics: Names,
    /// Types that switch checking off.
    pub unchecked_types: Names,
    pub durations: Names,
    /// Dotted names that read the time.
    pub clocks: Names,
    /// Views that show nothing when they are given nothing.
    pub empty_views: Names,
    /// Views that hide their content, each as `View`, or as `View.label=value` if that depends on an argument.
    pub hiding_views: Names,
}

impl Vocabulary {
    pub fn of(node: Node<'_>) -> &'static Self {
        match node.source().language() {
            Some(Language::JavaScript) => &javascript::JAVASCRIPT,
            Some(Language::Dart) | None => &dart::DART,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_matches_only_at_its_end() {
        let names = Names("exit Process.* *.delete *Mock*");
        assert!(
            ["exit", "Process.run", "file.delete", "aMockB"]
                .iter()
                .all(|name| names.has(name))
        );
        assert!(
            !["exits", "a.exit", "MyProcess.run", "file.deleted", ""]
                .iter()
                .any(|name| names.has(name))
        );
    }
}
