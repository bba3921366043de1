//! From settings to a model that is ready, or to the reason why there is none.

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use super::{
    Model, Protocol,
    endpoint::{Endpoint, Variables, unused_key_hint},
    fault::{Fault, FaultKind},
    http::Server,
    ollama::{Ollama, Unusable},
    openai::{self, OpenAi},
};
use crate::project::config::{ProviderName, Settings};

pub enum Connection {
    Ready(Model),
    /// No model is to be used. The hint says how to get one.
    Absent {
        hint: Option<String>,
    },
}

impl Connection {
    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Ready(model) => Some(model),
            Self::Absent { .. } => None,
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

impl Model {
    /// Finds fault with the provider settings without any request, so that it is found before tests run.
    pub fn check_settings(settings: &Settings) -> Result<()> {
        // `auto` makes do without a model, and says why when it comes to that.
        if settings.provider != ProviderName::Auto {
            Endpoint::of(settings, &variable)?;
        }
        Ok(())
    }

    /// Called only once a cause needs a model.
    pub async fn connect(settings: &Settings) -> Result<Connection> {
        Self::connect_in(settings, &variable).await
    }

    pub(super) async fn connect_in(
        settings: &Settings,
        variables: Variables<'_>,
    ) -> Result<Connection> {
        if settings.provider == ProviderName::Auto {
            let model = local_ollama(settings, variables).await;
            return Ok(model.map_or_else(|reason| absent(&reason, variables), Connection::Ready));
        }
        let Some(endpoint) = Endpoint::of(settings, variables)? else {
            return Ok(Connection::Absent { hint: None });
        };
        let server = Server::new(endpoint)?;
        let named = settings.model.as_deref();
        let protocol = match settings.provider {
            ProviderName::Ollama => Protocol::Ollama(
                Ollama::open(&server, "api", named)
                    .await
                    .map_err(with_advice)?,
            ),
            _ => compatible(&server, named).await?,
        };
        Ok(Connection::Ready(Self::new(
            settings.provider,
            server,
            protocol,
        )))
    }
}

/// For `doctor`: which model would be used, or why none would. It sends no code and spends no tokens.
pub async fn check(settings: &Settings) -> Result<String> {
    let model = match Model::connect(settings).await? {
        Connection::Ready(model) => model,
        Connection::Absent { hint } => {
            return Ok(format!(
                "none, so only rules repair{}",
                hint.map(|hint| format!(": {hint}")).unwrap_or_default()
            ));
        }
    };
    let mut remarks = model
        .window()
        .map(|window| format!(", window of {window} tokens"))
        .unwrap_or_default();
    if let Protocol::OpenAi(chat) = &*model.protocol {
        let served = served_models(&model.server).await?;
        match openai::entry_for(&served, &chat.model) {
            Some(entry) => remarks.extend(
                entry["shutdown_date"]
                    .as_str()
                    .map(|day| format!(", shuts down on {day}")),
            ),
            None if served.len() > 1 => {
                bail!(
                    "the server does not list `{}`; pass --model with one of {}",
                    chat.model,
                    openai::some_names(&served)
                )
            }
            None => {}
        }
    }
    Ok(format!(
        "{} at {}{remarks}",
        model.name(),
        model.server.endpoint.origin()
    ))
}

async fn local_ollama(settings: &Settings, variables: Variables<'_>) -> Result<Model> {
    let endpoint = Endpoint::of(settings, variables)?.ok_or_else(|| anyhow!("no provider"))?;
    if !endpoint.is_loopback() {
        bail!(
            "{} is another machine: name its provider with --provider to send the code there",
            endpoint.origin()
        );
    }
    let server = Server::new(endpoint)?;
    let ollama = Ollama::open(&server, "api", settings.model.as_deref())
        .await
        .map_err(with_advice)?;
    Ok(Model::new(
        ProviderName::Ollama,
        server,
        Protocol::Ollama(ollama),
    ))
}

fn absent(reason: &anyhow::Error, variables: Variables<'_>) -> Connection {
    let key_hint = unused_key_hint(variables)
        .map(|hint| format!(". {hint}"))
        .unwrap_or_default();
    Connection::Absent {
        hint: Some(format!("{reason:#}{key_hint}")),
    }
}

fn with_advice(unusable: Unusable) -> anyhow::Error {
    match unusable {
        Unusable::Model(reason) => anyhow!(reason),
        Unusable::Server(fault) => match fault.kind {
            FaultKind::Unreachable => {
                anyhow!("{fault}; start Ollama with `ollama serve`, or choose a --provider")
            }
            FaultKind::BadKey => anyhow!(fault),
            _ => anyhow!(
                "no Ollama answers ({fault}); other servers need `--provider openai-compatible`"
            ),
        },
    }
}

async fn compatible(server: &Server, named: Option<&str>) -> Result<Protocol> {
    let hosted = server.endpoint.hosted;
    // The list only adds detail. A server that is really down says so at the first question.
    let served = match hosted {
        Some(_) => Vec::new(),
        None => served_models(server)
            .await
            .or_else(|fault| named.map(|_| Vec::new()).ok_or(fault))?,
    };
    // Ollama lists every model with a tag, and only its own protocol never cuts a prompt.
    if !served.is_empty()
        && served
            .iter()
            .all(|entry| openai::id_of(entry).contains(':'))
    {
        match Ollama::open(server, "../api", named).await {
            Ok(ollama) => return Ok(Protocol::Ollama(ollama)),
            Err(Unusable::Model(reason)) => bail!(reason),
            Err(Unusable::Server(_)) => {}
        }
    }
    Ok(Protocol::OpenAi(OpenAi::open(hosted, named, &served)?))
}

/// Empty for a server that answers but keeps no list.
async fn served_models(server: &Server) -> Result<Vec<Value>, Fault> {
    match server.look_up("models", None).await {
        Ok(list) => Ok(list["data"].as_array().cloned().unwrap_or_default()),
        Err(fault) if fault.kind == FaultKind::NotFound => Ok(Vec::new()),
        Err(fault) => Err(fault),
    }
}
