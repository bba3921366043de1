use super::insertion::Insertion;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{
        Proposal, Rule,
        edit::Draft,
        runtime::script::{Phase, Script, at_hand_in, is_never_set},
    },
    semantic::value::Data,
};

pub const RULE: Rule = Rule {
    name: "unset-variable",
    about: "Gives a `late` variable of the suite that nothing assigns a new object before each test, if that takes no \
            made-up value.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let message = situation.cause.message();
    let name = captured!(
        r"^LateInitializationError: (?:Field|Local) '([\w$]+)(?:@\d+)?' has not been",
        &message
    )?;
    let mut scripts = Script::all(situation);
    scripts.retain(|script| script.suite.path() == situation.cause.suite());
    let script = scripts.first()?;
    let insertion = Insertion::before_early_failure(script, Phase::SetUp)
        .or_else(|| Insertion::at_end(&scripts, Phase::SetUp))?;
    let place = insertion.node();
    let binding = place.bindings().find(|binding| binding.name() == name)?;
    let variable = binding
        .variable()
        .filter(|variable| is_never_set(*variable))?;
    let mut at_hand = at_hand_in(script, place, insertion.phase(script));
    at_hand.retain(|other| other.expression != name);

    let (mut draft, type_) = (Draft::of(situation), variable.type_()?.as_type());
    let mut maker = draft.writer(place).maker(Data::Forbidden);
    let value = maker.using(&at_hand).instance(&type_)?.code;
    draft.edit(place, insertion.insert(&[format!("{name} = {value};")]));
    let diagnosis = format!("The test uses `{name}`, which nothing sets.");
    let summary = format!("Set {name} before each test");
    Some(Proposal::new(diagnosis, summary, draft.finish()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn using(declaration: &str) -> Sample {
        let error = "LateInitializationError: Field 'it' has not been initialized.";
        widget_test(declaration, "use(it);", error).with("lib/tile.dart", "class Cart {}")
    }

    #[test]
    fn makes_an_object_but_no_input() {
        assert_eq!(
            using("late Cart it;").repair(&RULE),
            "+  setUp(() {\n+    it = Cart();\n+  });\n+\n"
        );
        using("late int it;").is_left_alone_by(&RULE);
        using("late Cart it;\nvoid prepare() => it = Cart();").is_left_alone_by(&RULE);
    }
}
