//! pub's version constraints, whose carets and prereleases differ from Cargo's and npm's.

use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

#[derive(Debug, Default)]
pub(super) struct Constraint {
    /// Each bound with whether it is itself allowed.
    lower: Option<(Version, bool)>,
    upper: Option<(Version, bool)>,
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        static TERM: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\^|[<>]=?|)\s*([^\s<>^]+)").unwrap());
        let mut constraint = Self::default();
        for (_, [sign, version]) in TERM.captures_iter(text).map(|term| term.extract()) {
            if version == "any" {
                continue;
            }
            let version = Version::parse(version).ok()?;
            match sign {
                ">" | ">=" => constraint.lower = Some((version, sign == ">=")),
                "<" | "<=" => constraint.upper = Some((version, sign == "<=")),
                "^" => {
                    constraint.upper = Some((next_breaking(&version), false));
                    constraint.lower = Some((version, true));
                }
                _ => {
                    constraint.lower = Some((version.clone(), true));
                    constraint.upper = Some((version, true));
                }
            }
        }
        Some(constraint)
    }

    pub fn allows(&self, version: &Version) -> bool {
        let is_above = |(lower, is_allowed): &(Version, bool)| {
            version > lower || (*is_allowed && version == lower)
        };
        let is_below = |(upper, is_allowed): &(Version, bool)| {
            // `<2.0.0` shuts out 2.0.0-dev too, unless the range starts among those prereleases.
            let previews = |other: &Version| !other.pre.is_empty() && release_of(other) == *upper;
            let starts_in_previews = self.lower.iter().any(|(lower, _)| previews(lower));
            if *is_allowed {
                version <= upper
            } else {
                version < upper && (starts_in_previews || !previews(version))
            }
        };
        self.lower.as_ref().is_none_or(is_above) && self.upper.as_ref().is_none_or(is_below)
    }

    /// As a constraint on the SDK. Dart 3 also runs null-safe packages that stop at `<3.0.0`.
    pub fn allows_dart(&self, dart: &Version) -> bool {
        let stops_at_three = self.upper == Some((Version::new(3, 0, 0), false));
        stops_at_three || self.allows(dart) || self.allows(&release_of(dart))
    }

    /// The language version of a package with this constraint on the SDK.
    pub fn language_version(&self) -> Option<String> {
        let (lower, _) = self.lower.as_ref()?;
        Some(format!("{}.{}", lower.major, lower.minor))
    }
}

fn release_of(version: &Version) -> Version {
    Version::new(version.major, version.minor, version.patch)
}

fn next_breaking(version: &Version) -> Version {
    match version.major {
        0 => Version::new(0, version.minor.saturating_add(1), 0),
        major => Version::new(major.saturating_add(1), 0, 0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn allows(constraint: &str, version: &str) -> bool {
        Constraint::parse(constraint)
            .unwrap()
            .allows(&version.parse().unwrap())
    }

    #[test]
    fn follows_pub() {
        for (constraint, inside, outside) in [
            ("^1.2.0", "1.9.0-dev.1", "2.0.0-dev.1"),
            ("^0.0.3", "0.0.9", "0.1.0"),
            ("^2.0.0-beta.2", "2.0.0-beta.10", "2.0.0-beta.1"),
            (">=2.0.0-0 <2.0.0", "2.0.0-rc", "2.0.0"),
            (">= 1.0.0<=1.5.0", "1.5.0", "1.5.0+1"),
            ("^1.0.0+2", "1.0.0+10", "1.0.0+1"),
            ("1.0.0", "1.0.0", "1.0.1"),
        ] {
            assert!(
                allows(constraint, inside) && !allows(constraint, outside),
                "{constraint}"
            );
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_version_meets_its_own_bounds(version in r"[0-3]\.[0-3]\.[0-3](-dev\.[1-9])?(\+[1-9])?") {
            for (sign, expected) in [("", true), ("^", true), (">=", true), ("<=", true), (">", false), ("<", false)] {
                prop_assert_eq!(allows(&format!("{sign}{version}"), &version), expected);
            }
            prop_assert!(allows("any", &version));
        }
    }
}
