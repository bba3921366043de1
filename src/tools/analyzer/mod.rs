//! A client of the SDK's analysis server. Patched text reaches it as unsaved edits, so nothing is written.

mod connection;
mod protocol;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};
use tokio::process::Command;
use url::Url;

use self::{
    connection::Connection,
    protocol::{CodeAction, Diagnostic, Published},
};
use crate::{
    patch::{Edit, Patch},
    path::{Location, RelPath},
    project::Codebase,
    syntax::Language,
};

/// The first answer on a Flutter project waits for the whole framework to be analysed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Analyzer {
    connection: Connection,
    root: Utf8PathBuf,
    /// The text that the server has for each open file.
    open: BTreeMap<RelPath, Arc<str>>,
    version: u64,
    published: BTreeMap<RelPath, Vec<Diagnostic>>,
}

/// An error, a warning or a lint.
#[derive(Clone, Debug)]
pub struct Finding {
    pub location: Location,
    diagnostic: Diagnostic,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.diagnostic.is_error()
    }

    /// Such as `unused_import`.
    pub fn code(&self) -> &str {
        self.diagnostic.code.as_str().unwrap_or_default()
    }

    pub fn message(&self) -> &str {
        self.diagnostic.message.lines().next().unwrap_or_default()
    }
}

#[derive(Debug)]
pub struct QuickFix {
    /// Such as `quickfix.import.librarySdk`.
    pub kind: String,
    pub title: String,
    pub patch: Patch,
}

impl Analyzer {
    pub async fn start(dart: &Utf8Path, root: &Utf8Path) -> Result<Self> {
        let mut command = Command::new(dart);
        command
            .args(["language-server", "--client-id=testmend"])
            .current_dir(root);
        let mut analyzer = Self {
            connection: Connection::open(command, PATIENCE)?,
            root: root.to_owned(),
            open: BTreeMap::new(),
            version: 0,
            published: BTreeMap::new(),
        };
        let literals = json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } });
        let greeting = json!({
            "processId": std::process::id(),
            "rootUri": analyzer.uri(&RelPath::root())?,
            "capabilities": { "textDocument": { "codeAction": literals } },
            "initializationOptions": { "onlyAnalyzeProjectsWithOpenFiles": true },
        });
        ensure!(
            !analyzer.request("initialize", greeting).await?.is_null(),
            "it refused to start"
        );
        analyzer.connection.notify("initialized", json!({})).await?;
        Ok(analyzer)
    }

    /// The errors in `files`, with the project as `code` has it.
    pub async fn errors(
        &mut self,
        code: &Codebase,
        files: &BTreeSet<RelPath>,
    ) -> Result<Vec<Finding>> {
        Ok(self
            .findings(code, files)
            .await?
            .into_iter()
            .filter(Finding::is_error)
            .collect())
    }

    /// Like [`Self::errors`], with warnings and lints.
    pub async fn findings(
        &mut self,
        code: &Codebase,
        files: &BTreeSet<RelPath>,
    ) -> Result<Vec<Finding>> {
        let files = files
            .iter()
            .filter(|file| Language::is_dart(file) && code.exists(file));
        self.show(code, files.clone()).await?;
        // The server has no request for diagnostics, but publishes them when it resolves a file for any other.
        // They can trail the answer, so the last file is asked about twice.
        for file in files.clone().chain(files.clone().next_back()) {
            self.request(
                "textDocument/documentColor",
                json!({ "textDocument": { "uri": self.uri(file)? } }),
            )
            .await?;
        }
        let errors_in = |file: &RelPath| {
            let errors = self.published.get(file).into_iter().flatten();
            let finding = |diagnostic: &Diagnostic| {
                let start = diagnostic.range.start;
                let location = Location {
                    path: file.clone(),
                    line: start.line + 1,
                    column: start.character + 1,
                };
                Finding {
                    location,
                    diagnostic: diagnostic.clone(),
                }
            };
            errors.map(finding).collect::<Vec<_>>()
        };
        Ok(files.flat_map(errors_in).collect())
    }

    /// What the server offers for an error that it found in `code`, its favourite first.
    pub async fn fixes(&mut self, code: &Codebase, finding: &Finding) -> Result<Vec<QuickFix>> {
        let (file, diagnostic) = (&finding.location.path, &finding.diagnostic);
        self.show(code, [file].into_iter()).await?;
        let question = json!({
            "textDocument": { "uri": self.uri(file)? },
            "range": diagnostic.range,
            "context": { "diagnostics": [diagnostic], "only": ["quickfix"] },
        });
        let Value::Array(actions) = self.request("textDocument/codeAction", question).await? else {
            return Ok(Vec::new());
        };
        let actions = actions
            .into_iter()
            .filter_map(|action| serde_json::from_value::<CodeAction>(action).ok());
        // It answers for every diagnostic on the line.
        let own = actions.filter(|action| {
            action
                .diagnostics
                .iter()
                .any(|other| other.range == diagnostic.range)
        });
        Ok(own
            .filter_map(|action| self.quick_fix(code, action))
            .collect())
    }

    fn quick_fix(&self, code: &Codebase, action: CodeAction) -> Option<QuickFix> {
        let mut patch = Patch::default();
        for (uri, edits) in action.edit.changes {
            let source = code.source(&path_of(&self.root, &uri)?)?;
            let edits = edits
                .into_iter()
                .map(|edit| Edit::replace(edit.range.bytes_in(source), edit.new_text));
            patch = patch.then(&Patch::editing(source, edits).ok()?);
        }
        Some(QuickFix {
            kind: action.kind,
            title: action.title,
            patch,
        })
    }

    /// Makes the server's view that of `code`, with `files` open.
    async fn show(&mut self, code: &Codebase, files: impl Iterator<Item = &RelPath>) -> Result<()> {
        let patched = code.patch().paths().cloned().collect::<Vec<_>>();
        let concerned: BTreeSet<RelPath> = files
            .cloned()
            .chain(patched)
            .chain(self.open.keys().cloned())
            .collect();
        for file in concerned.into_iter().filter(Language::is_dart) {
            let (uri, text) = (self.uri(&file)?, code.text(&file).unwrap_or_default());
            // Editors drop the BOM, and the server counts columns without it.
            let (plain, version) = (text.trim_start_matches('\u{feff}'), self.version + 1);
            let (method, params) = match self.open.insert(file, text.clone()) {
                Some(known) if known == text => continue,
                Some(_) => (
                    "textDocument/didChange",
                    json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": plain }] }),
                ),
                None => (
                    "textDocument/didOpen",
                    json!({ "textDocument": { "uri": uri, "languageId": "dart", "version": version, "text": plain } }),
                ),
            };
            self.version = version;
            self.connection.notify(method, params).await?;
        }
        Ok(())
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let record = |mut notice: Value| {
            if notice["method"] == "textDocument/publishDiagnostics"
                && let Ok(Published { uri, diagnostics }) =
                    serde_json::from_value(notice["params"].take())
            {
                self.published
                    .extend(path_of(&self.root, &uri).map(|file| (file, diagnostics)));
            }
        };
        self.connection.request(method, params, record).await
    }

    fn uri(&self, file: &RelPath) -> Result<Url> {
        Url::from_file_path(file.on_disk(&self.root))
            .ok()
            .with_context(|| format!("{file} has no URI"))
    }
}

fn path_of(root: &Utf8Path, uri: &Url) -> Option<RelPath> {
    RelPath::under(root, Utf8Path::from_path(&uri.to_file_path().ok()?)?)
}
