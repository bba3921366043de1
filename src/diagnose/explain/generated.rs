//! Generated code that is missing or out of date. Writing it by hand would only hide that.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{Situation, Topic};
use crate::{
    diagnose::{CompileError, Problem, Symptom},
    path::RelPath,
    project::Codebase,
    semantic::Symbol,
    syntax::{Declaration, DeclarationKind, Source},
};

pub const MISSING: Topic = Topic {
    kind: "missing-generated-code",
    is_patchable: false,
    find: |situation| {
        situation
            .cause
            .compile_errors()
            .find_map(|error| missing(situation, error))
    },
    next_step: "Run the generator, or name it as `generateCommand` so that testmend can. Do not write the file by hand.",
};

pub const STALE: Topic = Topic {
    kind: "stale-generated-code",
    is_patchable: false,
    find: |situation| {
        if situation.cause.symptom == Symptom::CompileError {
            stale(situation)
        } else {
            unserialised(situation)
        }
    },
    next_step: "Run the generator again, or name it as `generateCommand` so that testmend can. Do not edit its output.",
};

/// What a name of an output or a word in its input says about the builder that joins them.
const BUILDERS: &[(&str, &str)] = &[
    (".mocks.dart", "mockito"),
    (".freezed.dart", "freezed"),
    (".gr.dart", "auto_route_generator"),
    (".config.dart", "injectable_generator"),
    (".chopper.dart", "chopper_generator"),
    ("@JsonSerializable", "json_serializable"),
    ("package:mobx/", "mobx_codegen"),
    ("package:riverpod_annotation/", "riverpod_generator"),
    ("package:retrofit/", "retrofit_generator"),
    ("package:drift/", "drift_dev"),
    ("package:built_value/", "built_value_generator"),
];

/// Parts of the paths that other tools write, and their commands.
const OTHER_TOOLS: &[(&str, &str)] = &[
    ("firebase_options.dart", "flutterfire configure"),
    ("generated/l10n.dart", "dart run intl_utils:generate"),
    ("gen_l10n/", "flutter gen-l10n"),
    ("app_localizations", "flutter gen-l10n"),
    (".pb.dart", "protoc"),
];

fn missing(situation: Situation<'_>, error: &CompileError) -> Option<String> {
    let code = situation.code;
    let file = match error.problem() {
        Problem::MissingFile(file) => file,
        Problem::UnknownPackage("flutter_gen") => error.message.rsplit('\'').nth(1)?,
        _ => return None,
    };
    let name = RelPath::new(file.rsplit(['/', '\\']).next()?).ok()?;
    let by_other_tool = OTHER_TOOLS.iter().any(|(part, _)| file.contains(part));
    let is_output =
        by_other_tool || code.is_generated(&name) || name.as_str().ends_with(".config.dart");
    // Then it is the import that is wrong. A part or a mock, though, belongs beside its input.
    let is_elsewhere = by_other_tool && code.paths().any(|path| path.file_name() == name.as_str());
    let input = error.location.as_ref().and_then(|at| code.source(&at.path));
    (is_output && !is_elsewhere).then(|| {
        format!(
            "{file} is generated code that has not been generated. {}",
            how(situation, file, input)
        )
    })
}

/// Names the command that writes `output`, and the packages that it needs and the pubspec lacks.
fn how(situation: Situation<'_>, output: &str, input: Option<&Source>) -> String {
    if let Some((_, command)) = OTHER_TOOLS.iter().find(|(part, _)| output.contains(part)) {
        let advice = if output.contains("flutter_gen") {
            " Since Flutter 3.32 it writes into `lib/`."
        } else {
            ""
        };
        return format!("It comes from `{command}`.{advice}");
    }
    let is_sign = |sign: &str| {
        output.ends_with(sign)
            || !sign.starts_with('.') && input.is_some_and(|file| file.text().contains(sign))
    };
    let builder = BUILDERS
        .iter()
        .find(|(sign, _)| is_sign(sign))
        .map(|(_, builder)| *builder);
    let package = situation
        .code
        .package_of(input.map_or(&situation.cause.first().test.suite, Source::path));
    let unlisted = ["build_runner"]
        .into_iter()
        .chain(builder)
        .filter(|name| package.is_some_and(|it| !it.depends_on(name)));
    match unlisted.format(" and ").to_string().as_str() {
        "" => "It comes from `dart run build_runner build`.".to_owned(),
        names => {
            format!(
                "It comes from `dart run build_runner build`, which needs {names} among the dev_dependencies."
            )
        }
    }
}

fn stale(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    if cause
        .compile_errors()
        .any(|error| has_cause_in_source(code, error))
    {
        return None;
    }
    let (error, output) = cause
        .compile_errors()
        .find_map(|error| Some((error, outdated_output(code, error)?)))?;
    let how = how(
        situation,
        output.path().as_str(),
        Some(code.library_of(output)),
    );
    Some(format!(
        "The generated file {} is stale: {} {how}",
        output.path(),
        error.message
    ))
}

/// A broken import or statement in a library also breaks its generated parts.
fn has_cause_in_source(code: &Codebase, error: &CompileError) -> bool {
    let Some(file) = error.location.as_ref().and_then(|at| code.source(&at.path)) else {
        return false;
    };
    let can_be_imported = |name| {
        let is_in_sdk = crate::semantic::sdk_libraries()
            .any(|uri| code.export(file.path(), &uri, Symbol::Name(name)).is_some());
        is_in_sdk
            || !code
                .sources_where(|other| Symbol::Name(name).declared_in(other).is_some())
                .is_empty()
    };
    match error.problem() {
        _ if is_output(code, code.library_of(file)) => false,
        Problem::MissingFile(_) | Problem::MissingSemicolon => true,
        Problem::Undefined {
            name,
            in_type: None,
        } if is_output(code, file) => can_be_imported(name),
        Problem::Undefined { in_type: None, .. } => outdated_output(code, error).is_none(),
        _ => false,
    }
}

fn is_output(code: &Codebase, file: &Source) -> bool {
    code.is_generated(file.path())
        || OTHER_TOOLS
            .iter()
            .any(|(part, _)| file.path().as_str().contains(part))
}

/// The generated file that holds the error, or that lacks what its input now declares.
fn outdated_output<'a>(code: &'a Codebase, error: &CompileError) -> Option<&'a Source> {
    let at = error.location.as_ref()?;
    let file = code.source(&at.path)?;
    if is_output(code, file) {
        return Some(file);
    }
    let part_of = |file: &'a Source| {
        code.library_files(file)
            .into_iter()
            .find(|part| is_output(code, part))
    };
    match error.problem() {
        Problem::Undefined { name, .. } if name.starts_with("_$") => part_of(file),
        Problem::Undefined { name, .. } if name.starts_with("Mock") => {
            let (_, annotated) = file.text().split_once("@Generate")?;
            let mut imported = file
                .directives()
                .iter()
                .filter_map(|import| code.resolve_source(file.path(), &import.uri));
            imported.find(|mocks| {
                is_output(code, mocks)
                    && annotated
                        .split("])")
                        .next()
                        .is_some_and(|list| list.contains(&name[4..]))
                    && !mocks.declares(name)
            })
        }
        Problem::Undefined {
            name,
            in_type: Some(owner),
        } => {
            let owner = code
                .declarations_named(owner)
                .into_iter()
                .find(|found| found.is_type())?;
            let home = owner.node().source();
            let is_parameter = || {
                owner
                    .members()
                    .flat_map(Declaration::parameters)
                    .any(|parameter| parameter.name == name)
            };
            let is_message = || {
                code.paths()
                    .filter(|path| path.extension() == Some("arb"))
                    .filter_map(|path| code.text(path))
                    .any(|text| text.contains(&format!("\"{name}\"")))
            };
            let for_fields = part_of(home).filter(|part| {
                owner.node().text().contains("with _$") && is_parameter() && !part.mentions(name)
            });
            for_fields.or_else(|| (is_output(code, home) && is_message()).then_some(home))
        }
        // A factory that redirects to a generated class.
        _ => part_of(file)
            .filter(|_| error.message.contains("constructor") && error.details.contains("= _")),
    }
}

/// A field that the failing test uses and that the generated `toJson` and `fromJson` have never heard of.
fn unserialised(situation: Situation<'_>) -> Option<String> {
    let code = situation.code;
    let files = situation
        .app_files()
        .into_iter()
        .filter(|file| file.text().contains("_$") && !is_output(code, file));
    let is_converted = |class: &Declaration<'_>| {
        ["ToJson", "FromJson"].iter().any(|end| {
            class
                .node()
                .text()
                .contains(&format!("_${}{end}", class.name()))
        })
    };
    let is_stored = |field: &Declaration<'_>| {
        let is_excluded = ["ignore", "include"]
            .iter()
            .any(|option| field.node().text().contains(option));
        field.kind() == DeclarationKind::Variable
            && !field.has_modifier("static")
            && !field.is_private()
            && !is_excluded
            && field.value().is_none()
    };
    let mut fields = files
        .flat_map(Source::declarations)
        .filter(is_converted)
        .flat_map(Declaration::members)
        .filter(is_stored);
    let (field, output) = fields.find_map(|field| {
        let output = code
            .library_files(field.node().source())
            .into_iter()
            .find(|part| part.path().as_str().ends_with(".g.dart"))?;
        let test = situation
            .own_nodes()
            .iter()
            .map(|node| node.text())
            .join(" ");
        let is_tested = test.contains("Json")
            && [field.name(), &field.name().to_snake_case()]
                .iter()
                .any(|name| test.contains(name));
        (!output.mentions(field.name()) && is_tested).then_some((field, output))
    })?;
    let how = how(
        situation,
        output.path().as_str(),
        Some(field.node().source()),
    );
    Some(format!(
        "The generated file {} is stale: it lacks `{}`. {how}",
        output.path(),
        field.qualified_name()
    ))
}
