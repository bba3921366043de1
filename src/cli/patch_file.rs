//! The file of `plan --out`. It cannot be masked, or it would not apply, so what is not safe to upload is left out.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use crate::{
    event::Event,
    mask,
    patch::{CONTEXT_LINES, Patch, file_diff},
    path::RelPath,
    project::Git,
    store,
    workspace::Workspace,
};

pub fn write(workspace: &Workspace, patch: &Patch, file: &Utf8Path) -> Result<()> {
    let root = &workspace.project.root;
    // `git apply` reads paths from the top of the repository, and silently skips those that it finds elsewhere.
    let top = root.ancestors().find(|folder| folder.join(".git").exists());
    let prefix = top
        .and_then(|top| RelPath::under(top, root))
        .unwrap_or_default();
    let ignored = Git::ignored(root, &patch.paths().cloned().collect_vec());

    let git = Git::open(root);
    let (mut text, mut left_out) = (String::new(), Vec::new());
    for (path, change) in patch.changes() {
        // Less context may keep clear of a secret near the change. With none, `git apply` refuses the diff.
        let mut diffs = (1..=CONTEXT_LINES)
            .rev()
            .map(|context| file_diff(&prefix.child(path.as_str()), change, context));
        if ignored.contains(path) {
            left_out.push(format!(
                "{path}, which git ignores and which may hold secrets"
            ));
        } else if let Some(diff) = diffs.find(|diff| !reveals_secret(diff, git.as_ref())) {
            text += &diff;
        } else {
            left_out.push(format!(
                "{path}, whose diff would show a secret that is not committed"
            ));
        }
    }
    store::write_output(file, &text)?;

    if !left_out.is_empty() {
        let generator = workspace
            .settings
            .generate_command
            .as_ref()
            .map(|command| command.0.join(" "));
        workspace.emit(Event::PatchFileIncomplete {
            file: file.to_string(),
            is_empty: text.is_empty(),
            left_out,
            generator,
        });
    }
    Ok(())
}

fn reveals_secret(diff: &str, git: Option<&Git>) -> bool {
    mask::real_secrets(diff)
        .unique()
        .any(|secret| !git.is_some_and(|git| git.has_committed(secret)))
}
