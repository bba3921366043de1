//! Keeping formatted files formatted, and leaving the layout of all others alone.

use std::{cell::RefCell, collections::HashMap, process::Stdio, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
    time::timeout,
};

use crate::{
    patch::{Change, Patch},
    path::RelPath,
    runner::process::ProcessTree,
    syntax::Language,
};

const PATIENCE: Duration = Duration::from_secs(30);
const AT_ONCE: usize = 4;

/// A file's path and text.
type Version = (RelPath, Arc<str>);

pub struct Formatter {
    dart: Utf8PathBuf,
    root: Utf8PathBuf,
    /// `None` for text that does not parse.
    known: RefCell<HashMap<Version, Option<Arc<str>>>>,
}

impl Formatter {
    pub fn new(dart: Utf8PathBuf, root: Utf8PathBuf) -> Self {
        Self {
            dart,
            root,
            known: RefCell::default(),
        }
    }

    pub async fn tidy(&self, patch: &Patch) -> Result<Patch> {
        let changes = stream::iter(patch.changes()).map(|(path, change)| async move {
            let after = self
                .tidied(path, change)
                .await?
                .or_else(|| change.after.clone());
            anyhow::Ok((
                path.clone(),
                Change {
                    after,
                    ..change.clone()
                },
            ))
        });
        changes.buffered(AT_ONCE).try_collect().await
    }

    async fn tidied(&self, path: &RelPath, change: &Change) -> Result<Option<Arc<str>>> {
        let Some(after) = change.after.as_ref().filter(|_| Language::is_dart(path)) else {
            return Ok(None);
        };
        // Most patches are tidy already, and then the old text need not be looked at.
        let Some(tidy) = self
            .formatted(path, after)
            .await?
            .filter(|tidy| tidy != after)
        else {
            return Ok(None);
        };
        let Some(before) = &change.before else {
            return Ok(Some(tidy));
        };
        Ok((self.formatted(path, before).await?.as_ref() == Some(before)).then_some(tidy))
    }

    async fn formatted(&self, path: &RelPath, text: &Arc<str>) -> Result<Option<Arc<str>>> {
        let version = (path.clone(), text.clone());
        if let Some(known) = self.known.borrow().get(&version) {
            return Ok(known.clone());
        }
        let plain = text.trim_start_matches('\u{feff}');
        let output = timeout(PATIENCE, self.run(path, plain))
            .await
            .context("it did not finish in time")??;
        let bom = &text[..text.len() - plain.len()];
        let tidy: Option<Arc<str>> = output
            .filter(|tidy| is_same_code(plain, tidy))
            .map(|tidy| format!("{bom}{tidy}").into());
        let mut known = self.known.borrow_mut();
        known.extend(
            tidy.clone()
                .map(|tidy| ((path.clone(), tidy.clone()), Some(tidy))),
        );
        known.insert(version, tidy.clone());
        Ok(tidy)
    }

    /// The name leads the formatter to the package's language version and page width.
    async fn run(&self, path: &RelPath, text: &str) -> Result<Option<String>> {
        let mut command = Command::new(&self.dart);
        command
            .args(["format", "--stdin-name", path.on_disk(&self.root).as_str()])
            .current_dir(&self.root);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut formatter = ProcessTree::spawn(command)?;
        let (mut input, mut output) = formatter
            .0
            .stdin()
            .take()
            .zip(formatter.0.stdout().take())
            .context("no pipes")?;
        let mut tidy = String::new();
        let write = async move { input.write_all(text.as_bytes()).await };
        let piped = tokio::try_join!(write, output.read_to_string(&mut tidy));
        Ok((piped.is_ok() && formatter.0.inner_mut().wait().await?.success()).then_some(tidy))
    }
}

/// A shim's banner or a console's encoding must not end up in the user's file.
fn is_same_code(before: &str, after: &str) -> bool {
    let code = |text| str::chars(text).filter(|c| !c.is_whitespace() && *c != ',');
    code(before).eq(code(after))
}
