//! A widget that goes around another.

use itertools::Itertools;

use super::Writer;

pub const PAGE_WIDTH: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrapper {
    /// Such as `BlocProvider<Cart>.value`.
    pub constructor: String,
    /// Those before the child, with their labels.
    pub arguments: Vec<String>,
    pub child_label: &'static str,
    /// Whether it is a constant if its child is.
    pub is_const: bool,
}

impl Wrapper {
    pub fn constant(constructor: String, child_label: &'static str) -> Self {
        Self {
            constructor,
            arguments: Vec::new(),
            child_label,
            is_const: true,
        }
    }

    pub fn with(constructor: String, arguments: Vec<String>) -> Self {
        Self {
            arguments,
            is_const: false,
            ..Self::constant(constructor, "child")
        }
    }

    /// `class` is `MaterialApp`, `CupertinoApp` or one of GetX's.
    pub fn app(writer: &mut Writer<'_>, class: &str) -> Self {
        Self::constant(writer.library_name(class), "home")
    }

    pub fn scaffold(writer: &mut Writer<'_>) -> Self {
        Self::constant(writer.library_name("Scaffold"), "body")
    }

    /// As an element of a list of providers.
    pub fn without_child(&self) -> String {
        format!("{}({})", self.constructor, self.arguments.join(", "))
    }

    /// The wrapper around `child`, whose later lines are indented as if its first were not.
    /// It stays on one line if that fits after the `taken` columns, or if those are not given.
    pub fn around(&self, child: &str, taken: Option<usize>) -> String {
        let mut arguments = self.arguments.clone();
        arguments.push(format!("{}: {child}", self.child_label));
        let line = format!("{}({})", self.constructor, arguments.join(", "));
        let fits = taken.is_none_or(|taken| taken + line.chars().count() < PAGE_WIDTH);
        if fits && !line.contains('\n') {
            return line;
        }
        let line = |argument: &String| format!("  {},\n", indented(argument, "  "));
        let lines: String = arguments.iter().map(line).collect();
        format!("{}(\n{lines})", self.constructor)
    }
}

/// `code` with `indent` before each line but the first. The lines of a string stay as they are.
pub fn indented(code: &str, indent: &str) -> String {
    if code.contains("'''") || code.contains("\"\"\"") {
        return code.to_owned();
    }
    let line = |(index, line): (usize, &str)| {
        let is_bare = index == 0 || line.is_empty();
        format!("{}{line}", if is_bare { "" } else { indent })
    };
    code.lines().enumerate().map(line).join("\n")
}
