//! The stored record of one change. Every later release must open what this one writes.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    patch::{Change, Conflict, digest},
    path::RelPath,
};

const VERSION: u32 = 1;

/// Counts up from 1 in each project.
pub type SnapshotId = u64;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    version: u32,
    pub id: SnapshotId,
    pub created: Timestamp,
    pub summary: String,
    /// Set if this change was a rollback.
    pub undoes: Option<SnapshotId>,
    pub(super) new_folders: Vec<RelPath>,
    pub(super) files: Vec<FileChange>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FileChange {
    pub path: RelPath,
    before: Option<Content>,
    after: Option<Content>,
    /// The mode that the file had when it was removed, which it gets again when it comes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Content {
    sha256: String,
    #[serde(flatten)]
    body: Body,
}

/// Text stays readable, so that a person can rescue it by hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    Text(Arc<str>),
    Hex(#[serde(with = "hex")] Vec<u8>),
}

impl Snapshot {
    pub(super) fn new(
        id: SnapshotId,
        summary: String,
        undoes: Option<SnapshotId>,
        new_folders: Vec<RelPath>,
        files: Vec<FileChange>,
    ) -> Self {
        Self {
            version: VERSION,
            id,
            created: Timestamp::now(),
            summary,
            undoes,
            new_folders,
            files,
        }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_json::from_slice(bytes).context("it is damaged")?;
        if version > VERSION {
            bail!("a newer testmend wrote it (format {version}); upgrade to use it");
        }
        let snapshot: Self = serde_json::from_slice(bytes).context("it is damaged")?;
        for file in &snapshot.files {
            let is_intact = file
                .before
                .iter()
                .chain(&file.after)
                .all(|content| digest(content.bytes()) == content.sha256);
            ensure!(
                is_intact,
                "it is damaged: the text of {} does not match its checksum",
                file.path
            );
        }
        Ok(snapshot)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a snapshot is plain data")
    }

    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.files.iter().map(|file| &file.path)
    }
}

impl FileChange {
    pub fn of_text(path: &RelPath, change: &Change) -> Self {
        let content = |text: &Option<Arc<str>>| {
            text.as_ref()
                .map(|text| Content::new(text.as_bytes().to_vec()))
        };
        Self {
            path: path.clone(),
            before: content(&change.before),
            after: content(&change.after),
            mode: None,
        }
    }

    pub fn after(&self) -> Option<&[u8]> {
        self.after.as_ref().map(Content::bytes)
    }

    pub fn starts_from(&self, current: Option<&[u8]>) -> bool {
        current.map(digest).as_ref() == self.before.as_ref().map(|before| &before.sha256)
    }

    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// The change that puts the old bytes back over whatever the file holds now.
    pub fn overwriting(&self, current: Option<Vec<u8>>) -> Self {
        Self {
            path: self.path.clone(),
            before: current.map(Content::new),
            after: self.before.clone(),
            mode: self.mode,
        }
    }

    /// The change that undoes this one and keeps any later edits.
    pub fn undone(&self, current: Option<Vec<u8>>) -> Result<Self, Conflict> {
        let exact = self.overwriting(current);
        if exact.before == self.after || exact.before == self.before {
            return Ok(exact);
        }
        let text = |content: &Option<Content>| content.as_ref().map(Content::text).transpose();
        let undo = Change {
            before: text(&self.after)?,
            after: text(&self.before)?,
        };
        Ok(Self::of_text(
            &self.path,
            &undo.rebased(text(&exact.before)?)?,
        ))
    }
}

impl Content {
    fn new(bytes: Vec<u8>) -> Self {
        let sha256 = digest(&bytes);
        Self {
            sha256,
            body: String::from_utf8(bytes).map_or_else(
                |error| Body::Hex(error.into_bytes()),
                |text| Body::Text(text.into()),
            ),
        }
    }

    fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Text(text) => text.as_bytes(),
            Body::Hex(bytes) => bytes,
        }
    }

    /// Only text can be merged.
    fn text(&self) -> Result<Arc<str>, Conflict> {
        match &self.body {
            Body::Text(text) => Ok(text.clone()),
            Body::Hex(_) => Err(Conflict),
        }
    }
}
