//! Generated code that is missing or out of date. Writing it by hand would only hide that.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{Situation, Topic};
use crate::{
    diagnose::{CompileError, Problem, Symptom},
    path::RelPath,
    project::Codebase,
    semantic::library::{self, LIBRARIES, Role},
    semantic::{Names, Symbol, sdk_libraries},
    syntax::{Declaration, DeclarationKind, DirectiveKind, Kind, Node, Source},
};

pub const MISSING: Topic = Topic {
    kind: "missing-generated-code",
    is_patchable: false,
    find: |situation| {
        let mut errors = situation.cause.compile_errors();
        errors.find_map(|error| missing(situation, error))
    },
    next_step: "Run the generator, or name it as `generateCommand` so that testmend can. Do not write the file by hand.",
};

pub const STALE: Topic = Topic {
    kind: "stale-generated-code",
    is_patchable: false,
    find: |situation| match situation.cause.symptom {
        Symptom::CompileError => stale(situation),
        _ => unserialised(situation),
    },
    next_step: "Run the generator again, or name it as `generateCommand` so that testmend can. Do not edit its output.",
};

fn missing(situation: Situation<'_>, error: &CompileError) -> Option<String> {
    let code = situation.code;
    let file = match error.problem() {
        Problem::MissingFile(file) => file,
        Problem::UnknownPackage("flutter_gen") => error.message.rsplit('\'').nth(1)?,
        _ => return None,
    };
    let name = RelPath::new(file.rsplit(['/', '\\']).next()?).ok()?;
    let by_other_tool = other_tool(file).is_some();
    let is_output =
        by_other_tool || code.is_generated(&name) || name.as_str().ends_with(".config.dart");
    // Then it is the import that is wrong. A part or a mock, though, belongs beside its input.
    let is_elsewhere = by_other_tool && code.paths().any(|path| path.file_name() == name.as_str());
    let input = error.location.as_ref().and_then(|at| code.source(&at.path));
    let how = (is_output && !is_elsewhere).then(|| how(situation, file, input))?;
    Some(format!(
        "{file} is generated code that has not been generated. {how}"
    ))
}

/// The command that writes `output`, if that is not build_runner.
fn other_tool(output: &str) -> Option<&'static str> {
    library::facts().find_map(|(role, parts)| match role {
        Role::WrittenBy(command) if parts.iter().any(|part| output.contains(part)) => Some(command),
        _ => None,
    })
}

/// Names the command that writes `output`, and the packages that it needs and the pubspec lacks.
fn how(situation: Situation<'_>, output: &str, input: Option<&Source>) -> String {
    if let Some(command) = other_tool(output) {
        let advice = if output.contains("flutter_gen") {
            " Since Flutter 3.32 it writes into `lib/`."
        } else {
            ""
        };
        return format!("It comes from `{command}`.{advice}");
    }
    let imports = || input.into_iter().flat_map(Source::imports);
    let is_sign = |sign: &str| match sign.strip_prefix('@') {
        Some(annotation) => input
            .and_then(Source::root)
            .is_some_and(|root| root.has_name(annotation)),
        None => output.ends_with(sign) || imports().any(|import| import.uri.starts_with(sign)),
    };
    let builder = LIBRARIES
        .iter()
        .find(|library| library.names(Role::Builds).iter().any(is_sign));
    let near = input.map_or(situation.cause.suite(), Source::path);
    let package = situation.code.package_of(near);
    let mut needed = Vec::from_iter(
        ["build_runner"]
            .into_iter()
            .chain(builder.map(|library| library.packages.0)),
    );
    needed.retain(|name| package.is_some_and(|package| !package.depends_on(name)));
    let origin = "It comes from `dart run build_runner build`";
    match needed.join(" and ").as_str() {
        "" => format!("{origin}."),
        names => format!("{origin}, which needs {names} among the dev_dependencies."),
    }
}

fn stale(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let errors = || cause.compile_errors();
    if errors().any(|error| has_cause_in_source(code, error)) {
        return None;
    }
    let (error, output) =
        errors().find_map(|error| Some((error, outdated_output(code, error)?)))?;
    let (path, message) = (output.path(), &error.message);
    let how = how(situation, path.as_str(), Some(code.library_of(output)));
    Some(format!(
        "The generated file {path} is stale: {message} {how}"
    ))
}

/// A broken import or statement in a library also breaks its generated parts.
fn has_cause_in_source(code: &Codebase, error: &CompileError) -> bool {
    let Some(file) = error.location.as_ref().and_then(|at| code.source(&at.path)) else {
        return false;
    };
    let can_be_imported = |name| {
        let symbol = Symbol::Name(name);
        sdk_libraries().any(|uri| code.export(file.path(), &uri, symbol).is_some())
            || code.has_source(|other| symbol.declared_in(other).is_some())
    };
    match error.problem() {
        _ if is_output(code, code.library_of(file)) => false,
        Problem::MissingFile(_) | Problem::MissingSemicolon => true,
        Problem::Undefined {
            in_type: Some(_), ..
        } => false,
        Problem::Undefined { name, .. } if is_output(code, file) => can_be_imported(name),
        Problem::Undefined { .. } => outdated_output(code, error).is_none(),
        _ => false,
    }
}

fn is_output(code: &Codebase, file: &Source) -> bool {
    let path = file.path().as_str();
    code.is_generated(file.path()) || other_tool(path).is_some()
}

/// The generated file that holds the error, or that lacks what its input now declares.
fn outdated_output<'a>(code: &'a Codebase, error: &CompileError) -> Option<&'a Source> {
    let at = error.location.as_ref()?;
    let file = code.source(&at.path)?;
    if is_output(code, file) {
        return Some(file);
    }
    let part_of = |file: &'a Source| {
        let parts = code.library_files(file);
        parts.into_iter().find(|part| is_output(code, part))
    };
    match error.problem() {
        Problem::Undefined { name, .. } if name.starts_with("_$") => part_of(file),
        Problem::Undefined { name, .. } if name.starts_with("Mock") => {
            let mut annotations = file.nodes().filter(|node| node.is(Kind::Annotation));
            let lists_it = |annotation: Node<'_>| {
                let names = annotation.identifiers().map(Node::text).collect_vec();
                names
                    .iter()
                    .any(|word| Names("GenerateMocks GenerateNiceMocks").has(word))
                    && names.contains(&&name["Mock".len()..])
            };
            annotations.any(lists_it).then_some(())?;
            let mut imported = code.linked(file, DirectiveKind::Import);
            imported.find(|mocks| is_output(code, mocks) && !mocks.declares(name))
        }
        Problem::Undefined {
            name,
            in_type: Some(owner),
        } => {
            let mut named = code.declarations_named(owner).into_iter();
            let owner = named.find(|found| found.is_type())?;
            let home = owner.node().source();
            let mut parameters = owner.members().flat_map(Declaration::parameters);
            let is_generated_field = parameters.any(|parameter| parameter.name == name)
                && owner
                    .mixins()
                    .any(|mixin| mixin.type_name().starts_with("_$"));
            let is_message = || {
                let arbs = code.paths().filter(|path| path.extension() == Some("arb"));
                let mut texts = arbs.filter_map(|path| code.text(path));
                texts.any(|text| text.contains(&format!("\"{name}\"")))
            };
            let for_fields =
                part_of(home).filter(|part| is_generated_field && !part.mentions(name));
            for_fields.or_else(|| (is_output(code, home) && is_message()).then_some(home))
        }
        // A factory that redirects to a generated class.
        _ => part_of(file)
            .filter(|_| error.message.contains("constructor") && error.details.contains("= _")),
    }
}

/// A field that the failing test uses and that the generated `toJson` and `fromJson` have never heard of.
fn unserialised(situation: Situation<'_>) -> Option<String> {
    let (code, mut files) = (situation.code, situation.app_files());
    // The text only spares most files from being parsed.
    files.retain(|file| file.text().contains("_$") && !is_output(code, file));
    let is_converted = |class: &Declaration<'_>| {
        let calls = |end| class.node().has_name(&format!("_${}{end}", class.name()));
        calls("ToJson") || calls("FromJson")
    };
    let is_stored = |field: &Declaration<'_>| {
        let mut options = field.annotations().flat_map(Node::identifiers);
        field.kind() == DeclarationKind::Variable
            && !field.has_modifier("static")
            && !field.is_private()
            && field.value().is_none()
            && !options.any(|option| Names("ignore include*").has(option.text()))
    };
    // A test names a field in code, or as a key inside a string.
    let is_tested = |word: &str| {
        let mut tokens = situation.own_nodes().into_iter().flat_map(Node::tokens);
        tokens.any(|token| token.text().contains(word))
    };
    let classes = files
        .into_iter()
        .flat_map(Source::top_level)
        .filter(is_converted);
    let mut fields = classes.flat_map(Declaration::members).filter(is_stored);
    fields.find_map(|field| {
        let (name, input) = (field.name(), field.node().source());
        let mut parts = code.library_files(input).into_iter();
        let output = parts.find(|part| part.path().as_str().ends_with(".g.dart"))?;
        let is_lacking = !output.mentions(name)
            && is_tested("Json")
            && (is_tested(name) || is_tested(&name.to_snake_case()));
        let (path, field) = (output.path(), field.qualified_name());
        let how = is_lacking.then(|| how(situation, path.as_str(), Some(input)))?;
        Some(format!(
            "The generated file {path} is stale: it lacks `{field}`. {how}"
        ))
    })
}
