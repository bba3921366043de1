use itertools::Itertools;

use crate::{
    diagnose::{Problem, explain::Situation},
    patch::{Edit, Patch},
    project::Codebase,
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, proposal},
            site::{Site, sites},
        },
        edit::wrap::deleting,
    },
    semantic::Symbol,
    syntax::{Call, Declaration, DeclarationKind, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "stale-const",
    about: "Removes `const` around what is no longer constant, and keeps it on the parts that still are.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let faulty = sites(situation).filter(|site| is_not_constant(situation.code, *site));
    let faults = faulty.filter_map(Site::node).collect_vec();
    let constructors =
        sites(situation).filter(|site| site.problem == Problem::NotConstantConstructor);
    let expressions = faults.iter().filter_map(|fault| fix(*fault, &faults));
    proposal(expressions.chain(constructors.flat_map(demoted)))
}

/// Removes `const` around `faults`, with a diagnosis and a summary for each place.
pub fn without_const(faults: &[Node<'_>]) -> (Patch, Vec<(String, String)>) {
    let fixes = faults
        .iter()
        .filter_map(|fault| fix(*fault, faults))
        .collect_vec();
    let steps = fixes.iter().map(Fix::told).collect();
    (
        proposal(fixes)
            .pop()
            .map(|all| all.patch)
            .unwrap_or_default(),
        steps,
    )
}

/// The error is at the constructor, or at the field that is no longer final.
fn demoted(site: Site<'_>) -> Vec<Fix<'_>> {
    let Some(marked) = site.node().and_then(Node::enclosing_declaration) else {
        return Vec::new();
    };
    let is_concerned = |member: &Declaration<'_>| match marked.kind() {
        DeclarationKind::Constructor => *member == marked,
        _ => member.kind() == DeclarationKind::Constructor,
    };
    let fix = |constructor: Declaration<'_>| {
        let mut tokens = constructor.node().tokens();
        let keyword = tokens.find(|token| token.text() == "const")?;
        let (at, edits) = (keyword.location(), vec![deleting(keyword)]);
        let diagnosis =
            format!("The constructor at {at} is marked `const`, but its class cannot be constant.");
        let fix = Fix::new(
            site.source,
            edits,
            diagnosis,
            format!("Remove const at {at}"),
        );
        constructor.has_modifier("const").then_some(fix)
    };
    let members = marked.owner().into_iter().flat_map(Declaration::members);
    members.filter(is_concerned).filter_map(fix).collect()
}

/// An unknown name earns the same vague error, and needs an import instead.
fn is_not_constant(code: &Codebase, site: Site<'_>) -> bool {
    let word = site.word();
    let is_known = || {
        let root = site.source.root().into_iter();
        site.receiver().is_some()
            || code.can_see(site.source, None, Symbol::Name(word))
            || root.flat_map(Node::names_bound_within).contains(&word)
    };
    site.problem == Problem::NotConstantCall
        || (site.problem == Problem::NotConstant && (word.is_empty() || is_known()))
}

fn fix<'a>(fault: Node<'a>, faults: &[Node<'a>]) -> Option<Fix<'a>> {
    // A default value and an annotation are constant whatever is written.
    let is_fixed =
        |node: Node<'_>| node.is(Kind::Annotation) || node.child(Kind::Parameter).is_some();
    if fault.ancestors().any(is_fixed) {
        return None;
    }
    let around = fault
        .ancestors()
        .take_while(|node| !node.is(Kind::FunctionBody));
    let marked = Vec::from_iter(around.filter_map(|node| Some((node, node.token("const")?))));
    let (outermost, _) = *marked.last()?;
    let mut edits = marked.into_iter().map(without).collect_vec();
    let holds_fault = |node: Node<'_>| faults.iter().any(|fault| node.contains(*fault));
    let parts = outermost.descendants_entering(|node| holds_fault(node) || !is_constructed(node));
    let still_constant = parts.filter(|part| {
        is_constructed(*part) && !holds_fault(*part) && part.token("const").is_none()
    });
    edits.extend(still_constant.map(|part| Edit::insert(part.range().start, "const ")));
    let (at, part) = (outermost.location(), fault.text());
    let diagnosis =
        format!("The expression at {at} is marked `const`, but `{part}` is not constant.");
    let summary = format!("Remove const at {at}");
    Some(Fix::new(fault.source(), edits, diagnosis, summary))
}

fn is_constructed(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::List | Kind::SetOrMap)
        || node.as_call().and_then(Call::class_name).is_some()
}

fn without((holder, keyword): (Node<'_>, Node<'_>)) -> Edit {
    match holder.kind() {
        Kind::Call | Kind::List | Kind::SetOrMap | Kind::Record => deleting(keyword),
        _ => Edit::replace(keyword.range(), "final"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    fn calling(code: &str) -> Sample {
        broken(&[(
            "lib/a.dart",
            &code.replace(
                "Plain",
                "«Plain|Cannot invoke a non-'const' constructor where»",
            ),
        )])
    }

    #[test]
    fn const_moves_inward_to_what_is_still_constant() {
        for (before, after) in [
            (
                "var a = const Row(children: [Plain(), Text('a'), Plain()]);",
                "var a = Row(children: [Plain(), const Text('a'), Plain()]);",
            ),
            (
                "f() { const a = Plain(Size(1)); }",
                "f() { final a = Plain(const Size(1)); }",
            ),
            (
                "class A { static const List<Object> a = [const Plain()]; }",
                "class A { static final List<Object> a = [Plain()]; }",
            ),
        ] {
            assert_eq!(calling(before).repaired(&RULE, "lib/a.dart"), after);
        }
    }

    #[test]
    fn a_variable_in_a_constant_is_told_from_an_unknown_name() {
        let using = |code: &str| {
            broken(&[(
                "lib/a.dart",
                &code.replace('?', "«gap|Not a constant expression.»"),
            )])
        };
        assert_eq!(
            using("f(int gap) => const [?];").repaired(&RULE, "lib/a.dart"),
            "f(int gap) => [gap];"
        );
        using("f() => const [?];").is_left_alone_by(&RULE);
    }

    #[test]
    fn a_constructor_that_cannot_be_constant_stops_saying_so() {
        for class in [
            "class A extends B {\n  const A() : «super|A constant constructor can't call a non-constant super»();\n}",
            "class A {\n  int «a|Constructor is marked 'const' so all fields must be final.» = 0;\n  const A();\n}",
        ] {
            assert_eq!(
                broken(&[("lib/a.dart", class)])
                    .repaired(&RULE, "lib/a.dart")
                    .matches("  A()")
                    .count(),
                1
            );
        }
    }

    #[test]
    fn a_default_value_must_stay_constant() {
        calling("f({Object a = const Plain()}) {}").is_left_alone_by(&RULE);
    }
}
