//! A router whose first route stands for an app widget's `home`.

use crate::guard::prelude::*;

pub struct Routed<'a> {
    /// The first route's builder.
    pub home: Node<'a>,
    /// The further routes, to which the widget may navigate.
    pub others: Vec<Node<'a>>,
}

/// `GoRouter(routes: [GoRoute(path: '/', builder: …), …])`, with nothing that could lead elsewhere at the start.
pub fn routed(config: Node<'_>) -> Option<Routed<'_>> {
    let router = config.as_call_of(&["GoRouter"])?;
    let mut routes = router.named("routes")?.if_kind(Kind::List)?.elements();
    let first = routes.next()?.as_call_of(&["GoRoute"])?;
    let start = match router.named("initialLocation") {
        Some(location) => location.string_value()?,
        None => "/".to_owned(),
    };
    let takes_only = |call: Call<'_>, labels| {
        let mut given = call.arguments().map(|argument| argument.label);
        given.all(|label| label.is_some_and(|label| Names(labels).has(label)))
    };
    require(
        takes_only(router, "routes initialLocation") && takes_only(first, "path name builder"),
    )?;
    require(first.named("path")?.string_value()? == start)?;
    Some(Routed {
        home: first.named("builder")?,
        others: routes.collect(),
    })
}

/// The class of the app widget that `call` makes, with a navigator or with a router.
pub fn app_class(call: Call<'_>) -> Option<&str> {
    let class = call.class_name().filter(|class| Role::App.has(class))?;
    [class, "router"].contains(&call.name()).then_some(class)
}
