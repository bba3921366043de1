//! Strings, however they are quoted, split and interpolated.

use super::{Changes, Rewriter, quotation::reworded};
use crate::{
    probe::Value,
    update::record::{
        messages::fillings,
        observation::Difference,
        trace::Traced,
        value::{evaluate, may_be_written, number},
    },
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn string(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let (Value::Text(old), Value::Text(new)) = (&difference.old, &difference.new) else {
            return self.inline(at, difference);
        };
        let template = at.node.fixed_texts().filter(|_| may_be_written(new))?;
        let fillings = fillings(&template, old)?;
        self.interpolated(at, &fillings, self::fillings(&template, new))
            .or_else(|| self.replace(at.node, reworded(at.node, &fillings, new)?))
    }

    /// Updates the values that a string interpolates, where the text around them has stayed.
    fn interpolated(
        &mut self,
        at: &Traced<'a>,
        old: &[&str],
        new: Option<Vec<&str>>,
    ) -> Option<Changes<'a>> {
        let mut changes = Vec::new();
        for ((hole, old), new) in at.node.interpolations().zip(old).zip(new?) {
            let value = at.at(hole.children().next()?);
            let is_number = evaluate(value.settled().node)
                .as_ref()
                .and_then(number)
                .is_some();
            let typed = |text: &str| {
                if is_number {
                    Value::Code(text.to_owned())
                } else {
                    Value::Text(text.to_owned())
                }
            };
            match Difference::if_any(typed(old), typed(new)) {
                Some(difference) if !is_number || number(&difference.new).is_some() => {
                    let renamed = self.other_constant(&value, &difference);
                    changes.extend(renamed.or_else(|| self.update(&value.source()?, &difference))?);
                }
                Some(_) => return None,
                None => self.kept.extend(value.nodes()),
            }
        }
        Some(changes)
    }
}
