//! What a compile error means, whichever way the compiler words it.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem<'a> {
    /// An import, export or part leads to no file. It holds the path or URI as printed.
    MissingFile(&'a str),
    UnknownPackage(&'a str),
    /// A `dart:` library that this platform lacks.
    UnavailableLibrary(&'a str),
    /// Inside a class, the compiler takes any unknown name for a member of that class.
    Undefined {
        name: &'a str,
        in_type: Option<&'a str>,
    },
    Ambiguous(&'a str),
    /// Several extensions have a member of this name.
    AmbiguousMember(&'a str),
    UnknownLabel(&'a str),
    /// `super.name` among a constructor's parameters.
    UnknownSuperParameter,
    /// With its label, if it is a named one.
    MissingArgument(Option<&'a str>),
    WrongType {
        given: &'a str,
        wanted: &'a str,
    },
    MissingSemicolon,
    MissingComma,
    OpenBracket,
    /// A class does not implement all that it inherits.
    Unimplemented,
    /// A constructor is marked `const` and cannot be.
    NotConstantConstructor,
    AwaitWithoutAsync,
    /// A call where only a constant may stand.
    NotConstantCall,
    /// Anything else there. An unknown name earns only this error.
    NotConstant,
    Other,
}

type Reader = for<'a> fn(&'a str, &'a str) -> Problem<'a>;

/// Each wording, and what its two groups mean. The first that matches counts.
const WORDINGS: &[(&str, Reader)] = &[
    (
        r"^'await' (?:can only be used|isn't a type)|^The asynchronous for-in|(?:name|getter|found:) 'await'",
        |_, _| Problem::AwaitWithoutAsync,
    ),
    (
        r"^(?:Couldn't|Could not) resolve the package '(\w+)'",
        |name, _| Problem::UnknownPackage(name),
    ),
    // `dart test` passes on only this half of that error.
    (r"^Not found: 'package:(\w+)/", |name, _| {
        Problem::UnknownPackage(name)
    }),
    (r"^(?:Dart library|Not found:) '(dart:\w+)'", |uri, _| {
        Problem::UnavailableLibrary(uri)
    }),
    (
        r"^(?:Error when reading|Not found:) '(.+?)'(?::|$)",
        |file, _| Problem::MissingFile(file),
    ),
    (
        r"^The (?:method|getter|setter|static getter or field|static method or constructor) '(.+?)' isn't defined for the (?:type|class) '([\w$]+)",
        |name, owner| Problem::Undefined {
            name,
            in_type: Some(owner),
        },
    ),
    (
        r"^(?:Undefined name|(?:Method|Getter|Setter|Member) not found:|Couldn't find constructor) '(.+?)'",
        undefined,
    ),
    (
        r"^Superclass has no \w+ named '(.+?)'|^'(.+?)' isn't an instance field",
        |inherited, own| undefined(if own.is_empty() { inherited } else { own }, ""),
    ),
    (
        r"^The super constructor has no corresponding named",
        |_, _| Problem::UnknownSuperParameter,
    ),
    (r"^Type '(.+?)' not found", undefined),
    (
        r"^'(.+?)' (?:isn't a type|can't be used as a type)",
        undefined,
    ),
    (r"^'(.+?)' is imported from both", |name, _| {
        Problem::Ambiguous(name)
    }),
    (
        r"^The \w+ '(.+?)' is defined in multiple extensions",
        |name, _| Problem::AmbiguousMember(name),
    ),
    (
        r"^(?:No named parameter with the name) '(.+?)'",
        |label, _| Problem::UnknownLabel(label),
    ),
    (r"^Required named parameter '(.+?)'", |label, _| {
        Problem::MissingArgument(Some(label))
    }),
    (r"^Too few positional arguments", |_, _| {
        Problem::MissingArgument(None)
    }),
    (
        r"^(?:The argument type|A value of type) '(.+?)' can't be .* type '(.+?)'",
        |given, wanted| Problem::WrongType { given, wanted },
    ),
    (r"^Expected ',' before this", |_, _| Problem::MissingComma),
    (r"^Can't find '.' to match", |_, _| Problem::OpenBracket),
    (
        r"^The non-abstract class .* is missing implementations",
        |_, _| Problem::Unimplemented,
    ),
    (
        r"^A constant constructor can't call|^Constant factory constructor can't|^Constructor is marked 'const'",
        |_, _| Problem::NotConstantConstructor,
    ),
    (r"^Expected ';' after this", |_, _| {
        Problem::MissingSemicolon
    }),
    (
        r"^Cannot invoke a non-'const'|invocation is not a constant expression",
        |_, _| Problem::NotConstantCall,
    ),
    (
        r"^Not a constant expression|^Constant expression expected|is not a constant expression",
        |_, _| Problem::NotConstant,
    ),
];

fn undefined<'a>(name: &'a str, _: &'a str) -> Problem<'a> {
    Problem::Undefined {
        name,
        in_type: None,
    }
}

impl<'a> Problem<'a> {
    pub(super) fn of(message: &'a str) -> Self {
        static PATTERNS: LazyLock<Vec<(Regex, Reader)>> = LazyLock::new(|| {
            let compiled =
                |(pattern, reader): &(&str, Reader)| (Regex::new(pattern).unwrap(), *reader);
            WORDINGS.iter().map(compiled).collect()
        });
        let read = |(pattern, reader): &(Regex, Reader)| {
            let groups = pattern.captures(message)?;
            let group = |index| groups.get(index).map_or("", |group| group.as_str());
            Some(reader(group(1), group(2)))
        };
        PATTERNS.iter().find_map(read).unwrap_or(Self::Other)
    }
}

#[cfg(test)]
mod tests {
    use super::Problem::*;
    use crate::diagnose::CompileError;

    #[test]
    fn reads_the_wordings_of_old_and_new_compilers() {
        let undefined = |name, in_type| Undefined { name, in_type };
        for (message, problem) in [
            (
                "Error when reading 'lib/it's.dart': No such file or directory",
                MissingFile("lib/it's.dart"),
            ),
            (
                "Couldn't resolve the package 'nope' in 'package:nope/nope.dart'.",
                UnknownPackage("nope"),
            ),
            (
                "Not found: 'package:nope/nope.dart'",
                UnknownPackage("nope"),
            ),
            ("Not found: 'dart:html'", UnavailableLibrary("dart:html")),
            (
                "Dart library 'dart:ui' is not available on this platform.",
                UnavailableLibrary("dart:ui"),
            ),
            (
                "The method 'sum' isn't defined for the type 'List<int>'.",
                undefined("sum", Some("List")),
            ),
            (
                "The getter 'pi' isn't defined for the class '_A'.",
                undefined("pi", Some("_A")),
            ),
            (
                "The static getter or field 'ligth' isn't defined for the type 'Tone'.",
                undefined("ligth", Some("Tone")),
            ),
            ("Member not found: 'Box.mak'.", undefined("Box.mak", None)),
            ("'await' isn't a type.", AwaitWithoutAsync),
            (
                "Method invocation is not a constant expression.",
                NotConstantCall,
            ),
            ("Not a constant expression.", NotConstant),
            (
                "The argument type 'CardTheme' can't be assigned to the parameter type 'CardThemeData?'.",
                WrongType {
                    given: "CardTheme",
                    wanted: "CardThemeData?",
                },
            ),
            (
                "Superclass has no getter named 'size'.",
                undefined("size", None),
            ),
            (
                "'size' isn't an instance field of this class.",
                undefined("size", None),
            ),
            ("Expected an identifier, but got ';'.", Other),
        ] {
            let error = CompileError {
                file: String::new(),
                location: None,
                message: message.into(),
                details: String::new(),
            };
            assert_eq!(error.problem(), problem);
        }
    }
}
