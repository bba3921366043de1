use itertools::Itertools;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, review},
        scene::{Revision, Scene},
    },
    patch::Origin,
    syntax::{Declaration, DeclarationKind, Node, Source},
};

pub const CHECK: Check = Check {
    name: "generator-input",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let will_generate =
        scene.settings.generate_command.is_some() && *scene.origin != Origin::External;
    scene
        .app_files()
        .filter(|_| !will_generate)
        .filter_map(|file| judge(scene, file))
        .collect()
}

fn judge<'a>(
    scene: &Scene<'a>,
    Revision { path, old, new, .. }: Revision<'a>,
) -> Option<Objection> {
    let (code, old, new) = (scene.before, old?, new?);
    let output = code
        .library_files(old)
        .into_iter()
        .map(Source::path)
        .find(|part| code.is_generated(part))?;
    let is_stale = output != path
        && scene.files.iter().all(|file| file.path != output)
        && inputs(old) != inputs(new);
    is_stale.then(|| {
        review(
            path,
            format!("this changes what {output} is generated from; run the generator, or set `generateCommand`"),
        )
    })
}

/// What a generator reads: annotated declarations, without the bodies of their functions.
fn inputs(file: &Source) -> Vec<String> {
    let is_inert = |annotation: Node<'_>| {
        let text = annotation.text().to_lowercase();
        [
            "@deprecated",
            "@immutable",
            "@visiblefortesting",
            "@internal",
        ]
        .iter()
        .any(|inert| text.starts_with(inert))
    };
    let is_annotated = |it: &Declaration<'_>| !it.annotations().all(is_inert);
    let is_read = |member: &Declaration<'_>| {
        matches!(
            member.kind(),
            DeclarationKind::Variable | DeclarationKind::Constructor | DeclarationKind::EnumValue
        ) && !member.has_modifier("static")
            || member.function().is_none() && member.kind() != DeclarationKind::Variable
    };
    let head = |it: Declaration<'_>| {
        if it.kind() == DeclarationKind::Constructor {
            return it.name().to_owned()
                + &it
                    .parameters()
                    .iter()
                    .flat_map(|it| it.node.tokens())
                    .map(Node::text)
                    .join(" ");
        }
        let body = it
            .type_body()
            .or(it.function().map(|function| function.body()));
        it.node()
            .tokens()
            .filter(|token| body.is_none_or(|body| !body.contains(*token)))
            .map(Node::text)
            .filter(|it| *it != ",")
            .join(" ")
    };
    let annotated = file
        .root()
        .into_iter()
        .flat_map(Node::declarations)
        .filter(is_annotated);
    annotated
        .flat_map(|it| it.members().filter(is_read).chain([it]))
        .map(head)
        .collect()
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
