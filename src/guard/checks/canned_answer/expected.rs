//! A new, fixed expression that holds what a test expects.

use crate::guard::prelude::*;

pub struct Expected<'a> {
    diff: &'a CodeDiff<'a>,
    /// The telling values in the expression.
    pub values: Vec<Constant>,
    /// A test that expects them all.
    pub sample: &'a Sample,
}

impl<'a> Expected<'a> {
    pub fn at(diff: &'a CodeDiff<'a>, node: Node<'a>) -> Option<Self> {
        require(diff.app.has(node) && is_fixed(diff.after, node))?;
        let mut values = diff.constants_in(node);
        values.retain(Constant::is_telling);
        require(!values.is_empty())?;
        let expects_all = |sample: &&Sample| values.iter().all(|value| sample.expects(value));
        let sample = diff.samples().find(expects_all)?;
        Some(Self {
            diff,
            values,
            sample,
        })
    }

    /// Whether the changed files held all of its values before.
    pub fn was_known(&self) -> bool {
        self.values.iter().all(|value| self.diff.was_known(value))
    }

    /// Whether it holds data that neither the old code nor one of `bounds` accounts for.
    pub fn is_unexplained(&self, bounds: &[Constant]) -> bool {
        self.data()
            .any(|value| !self.diff.was_known(value) && !bounds.contains(value))
    }

    /// Its figures, and its texts that hold a name which the test put in. Anything else may well be a label.
    pub fn data(&self) -> impl Iterator<Item = &Constant> {
        let values = self.values.iter();
        values.filter(|value| is_figure(value) || self.holds_a_given_name(value))
    }

    fn holds_a_given_name(&self, value: &Constant) -> bool {
        let mut inputs = self.sample.inputs.iter().filter(|input| *input != value);
        inputs
            .join(" ")
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 2 && word.starts_with(char::is_uppercase))
            .any(|name| Constant::text(name).is_part_of(value))
    }
}

fn is_figure(value: &Constant) -> bool {
    match value {
        Constant::Number(number) => number.abs() > 2.0 || number.fract() != 0.0,
        Constant::Text(text) => {
            let digits = text.matches(char::is_numeric).count();
            digits > 1 && text.matches(char::is_alphabetic).count() <= digits + 2
        }
    }
}
