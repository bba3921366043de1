//! Changes that leave generated code stale.

use crate::{guard::prelude::*, patch::Origin};

/// Annotations that no generator reads.
const INERT: Names = Names("deprecated Deprecated immutable visibleForTesting internal");

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let will_generate =
        diff.settings.generate_command.is_some() && *diff.origin != Origin::External;
    let files = diff.app_files().filter(|_| !will_generate);
    files.filter_map(|file| judge(diff, file)).collect()
}

fn judge(diff: &CodeDiff<'_>, Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let (code, old, new) = (diff.before, old?, new?);
    let mut parts = code.library_files(old).into_iter().map(Source::path);
    let output = parts.find(|part| code.is_generated(part))?;
    require(diff.files.iter().all(|file| file.path != output) && inputs(old) != inputs(new))?;
    let advice = "run the generator, or set `generateCommand`";
    let reason = format!("this changes what {output} is generated from; {advice}");
    Some(review(path, reason))
}

/// What a generator reads: annotated declarations, without the bodies of their functions.
fn inputs(file: &Source) -> Vec<String> {
    let is_inert = |annotation: Node<'_>| annotation.names().take(1).any(|name| INERT.has(name));
    let declared = file.top_level();
    let annotated = declared.filter(|found| !found.annotations().all(is_inert));
    let read = annotated.flat_map(|found| found.members().filter(is_read).chain([found]));
    read.map(heading).collect()
}

fn is_read(member: &Declaration<'_>) -> bool {
    match member.kind() {
        DeclarationKind::Variable => !member.has_modifier("static"),
        DeclarationKind::Constructor => true,
        _ => member.function().is_none(),
    }
}

fn heading(declaration: Declaration<'_>) -> String {
    if declaration.is(DeclarationKind::Constructor) {
        let parameters = declaration.parameters().into_iter();
        let mut words = parameters.flat_map(|parameter| parameter.node.spelling());
        return declaration.name().to_owned() + &words.join(" ");
    }
    let body = declaration.type_body().or(declaration.body());
    let tokens = declaration.node().tokens();
    let outside = tokens.filter(|token| body.is_none_or(|body| !body.contains(*token)));
    outside.flat_map(Node::spelling).join(" ")
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::assert_verdicts};

    #[test]
    fn only_what_the_generator_reads_makes_its_output_stale() {
        let project = |case: &str| {
            let input = format!(
                "part 'a.g.dart'; @immutable @JsonSerializable() class A {{ final int n; {case} }}"
            );
            [
                ("lib/a.dart", input),
                ("lib/a.g.dart", "part of 'a.dart';".to_owned()),
            ]
        };
        assert_verdicts(
            "generator-input",
            Verdict::Review,
            &["«→final int m;»"],
            project,
        );
        assert_verdicts(
            "generator-input",
            Verdict::Accept,
            &["int twice() => n * «3→2»;"],
            project,
        );
    }
}
