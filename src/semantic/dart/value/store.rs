//! Redux stores. A fake one is of no use: every connector listens to its store as soon as it is built.

use super::{Data, Expression, Maker};
use crate::{
    semantic::library::Role,
    syntax::{Call, Type},
};

impl<'a> Maker<'_, 'a> {
    /// If `type_` is a store, a new one as the app makes it, less the middleware that a test must not or cannot have.
    pub fn store(&mut self, type_: &Type) -> Option<Expression> {
        let ([state], true) = (type_.arguments(), Role::Store.has(type_.name())) else {
            return None;
        };
        let mut sites = self.constructions(type_);
        sites.retain(|site| site.name() == type_.name());
        let mut sites = sites.into_iter();
        let arguments = sites.find_map(|site| self.store_arguments(site, state))?;
        let class = self.writer.type_(&type_.non_null())?;
        Some(Expression::call(&class, &arguments, false))
    }

    fn store_arguments(&mut self, site: Call<'a>, state: &Type) -> Option<Vec<Expression>> {
        let mut arguments = Vec::new();
        for argument in site.arguments() {
            let is_harmless = self.limits.may_run(argument.value);
            let copied = is_harmless.then(|| self.writer.copy(argument.value));
            let value = match (copied.flatten(), argument.label) {
                (Some(value), _) => Expression::computed(value),
                (None, Some(label)) if Role::StoreEffect.has(label) => continue,
                // An app may start from a state that it has loaded.
                (None, Some("initialState")) => self.with(Data::Empty).instance(state)?,
                (None, _) => return None,
            };
            arguments.push(value.with_label(argument.label));
        }
        Some(arguments)
    }
}
