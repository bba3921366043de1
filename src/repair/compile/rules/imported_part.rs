use crate::{
    project::Codebase,
    repair::{
        Rule,
        compile::{
            fix::{Fix, import_fixes},
            site::compiled_files,
        },
        edit::import::{remove_directive, retarget, uri_of},
    },
    syntax::{Directive, Source},
};

pub const RULE: Rule = Rule {
    name: "imported-part",
    about: "Imports a part's library in place of the part.",
    propose: |situation| {
        let files = compiled_files(situation.code, situation);
        import_fixes(files, |file, import| fix(situation.code, file, import))
    },
};

fn fix<'a>(code: &Codebase, file: &'a Source, import: &Directive) -> Option<Fix<'a>> {
    let part = code.resolve_source(file.path(), &import.uri)?;
    let library = Some(code.library_of(part).path()).filter(|library| *library != part.path())?;
    let has_library = |other: &Directive| {
        let imported = code.resolve_source(file.path(), &other.uri);
        other.prefix == import.prefix && imported.map(Source::path) == Some(library)
    };
    let edits = if library == file.path() || file.imports().any(has_library) {
        vec![remove_directive(file, import)]
    } else {
        retarget(file, import, &uri_of(code, file, library))
    };
    let (path, part) = (file.path(), part.path());
    let diagnosis = format!("{path} imports {part}, which is a part of {library}.");
    let summary = format!("Import {library} in place of its part in {path}");
    Some(Fix::new(file, edits, diagnosis, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    fn importing(imports: &str) -> Sample {
        broken(&[
            ("lib/a.dart", imports),
            ("lib/bloc.dart", "part 'state.dart';\n"),
            ("lib/state.dart", "part of 'bloc.dart';\n"),
        ])
    }

    #[test]
    fn the_library_is_imported_once() {
        assert_eq!(
            importing("import 'state.dart';\n").repaired(&RULE, "lib/a.dart"),
            "import 'bloc.dart';\n"
        );
        let both = importing("import 'bloc.dart';\nimport 'state.dart';\n");
        assert_eq!(both.repaired(&RULE, "lib/a.dart"), "import 'bloc.dart';\n");
    }

    #[test]
    fn an_imported_library_is_left_alone() {
        importing("import 'bloc.dart';\n").is_left_alone_by(&RULE);
    }
}
