//! A client of the SDK's analysis server. Patched text reaches it as unsaved edits, so nothing is written.

mod connection;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use gen_lsp_types as lsp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;
use url::Url;

use self::connection::Connection;
use crate::{
    patch::{Edit, Patch},
    path::{Location, RelPath},
    project::Codebase,
    syntax::{Language, Source},
};

/// The first answer on a Flutter project waits for the whole framework to be analysed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Analyzer {
    connection: Connection,
    root: Utf8PathBuf,
    /// The text that the server has for each open file.
    open: BTreeMap<RelPath, Arc<str>>,
    version: u64,
    published: BTreeMap<RelPath, Vec<lsp::Diagnostic>>,
}

/// An error, a warning or a lint.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub location: Location,
    published: lsp::Diagnostic,
}

impl Diagnostic {
    fn new(path: &RelPath, published: &lsp::Diagnostic) -> Self {
        let (path, (line, column)) = (path.clone(), line_and_column(published.range.start));
        Self {
            location: Location { path, line, column },
            published: published.clone(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.published.severity == Some(lsp::DiagnosticSeverity::Error)
    }

    /// Such as `unused_import`.
    pub fn code(&self) -> &str {
        match &self.published.code {
            Some(lsp::Code::String(code)) => code,
            _ => "",
        }
    }

    pub fn message(&self) -> &str {
        let (lsp::Message::String(value)
        | lsp::Message::MarkupContent(lsp::MarkupContent { value, .. })) = &self.published.message;
        value.lines().next().unwrap_or_default()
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
        let abilities = analyzer.request("initialize", greeting).await?;
        ensure!(!abilities.is_null(), "it refused to start");
        analyzer.connection.notify("initialized", json!({})).await?;
        Ok(analyzer)
    }

    /// The errors in `files`, with the project as `code` has it.
    pub async fn errors(
        &mut self,
        code: &Codebase,
        files: &BTreeSet<RelPath>,
    ) -> Result<Vec<Diagnostic>> {
        let mut found = self.diagnostics(code, files).await?;
        found.retain(Diagnostic::is_error);
        Ok(found)
    }

    /// Like [`Self::errors`], with warnings and lints.
    pub async fn diagnostics(
        &mut self,
        code: &Codebase,
        files: &BTreeSet<RelPath>,
    ) -> Result<Vec<Diagnostic>> {
        let is_dart = |file: &&RelPath| Language::is_dart(file) && code.exists(file);
        let files = files.iter().filter(is_dart);
        self.show(code, files.clone()).await?;
        // The server has no request for diagnostics, but publishes them when it resolves a file for any other.
        // They can trail the answer, so the last file is asked about twice.
        for file in files.clone().chain(files.clone().next_back()) {
            let question = json!({ "textDocument": { "uri": self.uri(file)? } });
            self.request("textDocument/documentColor", question).await?;
        }
        let found = files.flat_map(|file| {
            let published = self.published.get(file).into_iter().flatten();
            published.map(|one| Diagnostic::new(file, one))
        });
        Ok(found.collect())
    }

    /// What the server offers for an error that it found in `code`, its favourite first.
    pub async fn fixes(&mut self, code: &Codebase, error: &Diagnostic) -> Result<Vec<QuickFix>> {
        let (file, diagnostic) = (&error.location.path, &error.published);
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
            .flat_map(serde_json::from_value::<lsp::CodeAction>);
        // The server answers for every diagnostic on the line.
        let own = actions.filter(|action| {
            let mut mended = action.diagnostics.iter().flatten();
            mended.any(|other| other.range == diagnostic.range)
        });
        Ok(own.filter_map(|own| self.quick_fix(code, own)).collect())
    }

    fn quick_fix(&self, code: &Codebase, action: lsp::CodeAction) -> Option<QuickFix> {
        let mut patch = Patch::default();
        for (uri, edits) in action.edit?.changes? {
            let source = code.source(&path_of(&self.root, &uri)?)?;
            let edits = edits.into_iter().map(|edit| edit_of(source, edit));
            patch = patch.then(&Patch::editing(source, edits).ok()?);
        }
        let (kind, title) = (action.kind?.into(), action.title);
        Some(QuickFix { kind, title, patch })
    }

    /// Makes the server's view that of `code`, with `files` open.
    async fn show(&mut self, code: &Codebase, files: impl Iterator<Item = &RelPath>) -> Result<()> {
        let mut concerned: BTreeSet<RelPath> = files.cloned().collect();
        concerned.extend(code.patch().paths().chain(self.open.keys()).cloned());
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
        let record = |notice: Value| {
            if notice["method"] == "textDocument/publishDiagnostics"
                && let Ok(news) = lsp::PublishDiagnosticsParams::deserialize(&notice["params"])
                && let Some(file) = path_of(&self.root, &news.uri)
            {
                self.published.insert(file, news.diagnostics);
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

/// The protocol counts both from 0, and columns in UTF-16 units as a [`Location`] does.
fn line_and_column(position: lsp::Position) -> (usize, usize) {
    (position.line as usize + 1, position.character as usize + 1)
}

fn edit_of(source: &Source, edit: lsp::TextEdit) -> Edit {
    let offset = |(line, column)| {
        source
            .offset_of(line, column)
            .unwrap_or(source.text().len())
    };
    let [start, end] = [edit.range.start, edit.range.end].map(line_and_column);
    Edit::replace(offset(start)..offset(end), edit.new_text)
}
