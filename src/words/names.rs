//! Lists of names, as the tables write them.

/// Names separated by white space. A `*` at either end of one stands for any text.
#[derive(Clone, Copy)]
pub struct Names(pub &'static str);

impl Names {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(self, name: &str) -> bool {
        self.iter().any(
            |pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
                (Some(_), Some(_)) => name.contains(pattern.trim_matches('*')),
                (Some(end), None) => name.ends_with(end),
                (None, Some(start)) => name.starts_with(start),
                (None, None) => name == pattern,
            },
        )
    }

    /// Whether it has `name`, alone or with the `member` after its dot.
    pub fn has_dotted(self, name: &str, member: Option<&str>) -> bool {
        self.has(name) || member.is_some_and(|member| self.has(&format!("{name}.{member}")))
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
