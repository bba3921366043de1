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
            constructor,
            arguments,
            child_label: "child",
            is_const: false,
        }
    }

    /// As an element of a list of providers.
    pub fn without_child(&self) -> String {
        format!("{}({})", self.constructor, self.arguments.join(", "))
    }

    /// The wrapper around `child`, whose later lines are indented as if its first were not.
    /// It stays on one line if that fits after the `taken` columns, or if those are not given.
    pub fn around(&self, child: &str, taken: Option<usize>) -> String {
        let arguments = self
            .arguments
            .iter()
            .cloned()
            .chain([format!("{}: {child}", self.child_label)])
            .collect_vec();
        let line = format!("{}({})", self.constructor, arguments.join(", "));
        if !line.contains('\n')
            && taken.is_none_or(|taken| taken + line.chars().count() < PAGE_WIDTH)
        {
            return line;
        }
        let lines = arguments
            .iter()
            .map(|argument| format!("  {},\n", indented(argument, "  ")));
        format!("{}(\n{})", self.constructor, lines.format(""))
    }
}

/// `code` with `indent` before each line but the first. The lines of a string stay as they are.
pub fn indented(code: &str, indent: &str) -> String {
    if code.contains("'''") || code.contains("\"\"\"") {
        return code.to_owned();
    }
    let lines = code.lines().enumerate();
    lines
        .map(|(index, line)| {
            if index == 0 || line.is_empty() {
                line.to_owned()
            } else {
                format!("{indent}{line}")
            }
        })
        .join("\n")
}

impl Writer<'_> {
    /// `class` is `MaterialApp`, `CupertinoApp` or one of GetX's.
    pub fn app(&mut self, class: &str) -> Wrapper {
        Wrapper::constant(self.library_name(class), "home")
    }

    pub fn scaffold(&mut self) -> Wrapper {
        Wrapper::constant(self.library_name("Scaffold"), "body")
    }
}
