//! What a probe saw.

use indexmap::IndexMap;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    /// Dart code for a null, a boolean, an integer or a date.
    Code(String),
    Real(String),
    Text(String),
    Micros(i64),
    Uri(String),
    Color(u32),
    Enum(String, String),
    List(Vec<Value>),
    Set(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// A collection too long to spell.
    Length(usize),
    Object(String, IndexMap<String, Value>),
    /// How many widgets a finder finds.
    Found(usize),
    /// Unreadable, or not the same twice.
    #[default]
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub probe: String,
    pub result: Value,
    /// The type of the exception.
    pub thrown: Option<String>,
    /// By the expression that was read, or by [`Observation::TEXT`] and a text on the screen.
    pub before: IndexMap<String, Value>,
    pub after: IndexMap<String, Value>,
}

impl Value {
    fn agreeing_with(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::List(one), Self::List(other)) if one.len() == other.len() => Self::List(
                one.iter()
                    .zip(other)
                    .map(|(one, other)| one.agreeing_with(other))
                    .collect(),
            ),
            (Self::Map(one), Self::Map(other)) if one.len() == other.len() => {
                let entry = |(one, other): (&(Self, Self), &(Self, Self))| {
                    (one.0.agreeing_with(&other.0), one.1.agreeing_with(&other.1))
                };
                Self::Map(one.iter().zip(other).map(entry).collect())
            }
            (Self::Object(class, one), Self::Object(same, other)) if class == same => {
                Self::Object(class.clone(), agreed(one, other))
            }
            _ => Self::Opaque,
        }
    }
}

fn agreed(
    one: &IndexMap<String, Value>,
    other: &IndexMap<String, Value>,
) -> IndexMap<String, Value> {
    let names = one.keys().chain(other.keys());
    let both = |name: &String| Some(one.get(name)?.agreeing_with(other.get(name)?));
    names
        .map(|name| (name.clone(), both(name).unwrap_or_default()))
        .collect()
}

/// A text that is not among the readings is not on the screen.
fn reading<'v>(readings: &'v IndexMap<String, Value>, name: &str) -> &'v Value {
    readings
        .get(name)
        .unwrap_or(if name.starts_with(Observation::TEXT) {
            &Value::Found(0)
        } else {
            &Value::Opaque
        })
}

impl Observation {
    pub const TEXT: &str = "text:";

    /// What two runs have in common. `None` if only one threw.
    pub fn agreeing_with(&self, other: &Self) -> Option<Self> {
        (self.thrown == other.thrown).then(|| Self {
            result: self.result.agreeing_with(&other.result),
            before: agreed(&self.before, &other.before),
            after: agreed(&self.after, &other.after),
            ..self.clone()
        })
    }

    pub fn now(&self, name: &str) -> &Value {
        reading(&self.after, name)
    }

    pub fn earlier(&self, name: &str) -> &Value {
        reading(&self.before, name)
    }

    /// The readings that the call or gesture changed. Texts that went away come last.
    pub fn changes(&self) -> impl Iterator<Item = &str> {
        let names = self.after.keys().chain(
            self.before
                .keys()
                .filter(|name| !self.after.contains_key(*name)),
        );
        names
            .map(String::as_str)
            .filter(|name| self.now(name) != self.earlier(name) && *self.now(name) != Value::Opaque)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_runs_saw_remains() {
        let run = |id: u32| {
            let object = format!(
                r#"{{"object": ["Note", {{"id": {{"code": "{id}"}}, "title": {{"text": "a"}}}}]}}"#
            );
            let text = format!(
                r#"{{"result": {{"list": [{object}]}}, "after": {{"text:{id}": {{"found": 1}}}}}}"#
            );
            serde_json::from_str::<Observation>(&text).unwrap()
        };
        let both = run(1).agreeing_with(&run(2)).unwrap();
        let fields = [
            ("id".to_owned(), Value::Opaque),
            ("title".to_owned(), Value::Text("a".into())),
        ];
        assert_eq!(
            both.result,
            Value::List(vec![Value::Object("Note".into(), fields.into())])
        );
        assert_eq!(both.changes().count(), 0);
    }
}
