//! The file of `plan --out`. It cannot be masked, or it would not apply, so what is not safe to upload is left out.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use crate::{
    event::Event,
    mask,
    mend::Session,
    patch::{CONTEXT_LINES, Patch, file_diff},
    path::RelPath,
    project::Git,
    store,
};

pub fn write(session: &Session, patch: &Patch, file: &Utf8Path) -> Result<()> {
    let root = &session.project.root;
    // `git apply` reads paths from the top of the repository, and silently skips those that it finds elsewhere.
    let top = root.ancestors().find(|folder| folder.join(".git").exists());
    let prefix = top
        .and_then(|top| RelPath::under(top, root))
        .unwrap_or_default();
    let ignored = Git::ignored(root, &patch.paths().cloned().collect_vec());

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
        } else if let Some(diff) = diffs.find(|diff| !reveals_secret(diff, session.git.as_ref())) {
            text += &diff;
        } else {
            left_out.push(format!(
                "{path}, whose diff would show a secret that is not committed"
            ));
        }
    }
    store::write_output(file, &text)?;

    if !left_out.is_empty() {
        let state = if text.is_empty() {
            "is empty, since it leaves out"
        } else {
            "leaves out"
        };
        let generator = session
            .settings
            .generate_command
            .as_ref()
            .map(|command| command.0.join(" "));
        let generator =
            generator.map(|command| format!(", and `{command}` writes the generated files"));
        session.emit(Event::Warning(format!(
            "{file} {state} {}. `testmend fix` applies the whole repair{}.",
            left_out.join("; "),
            generator.unwrap_or_default()
        )));
    }
    Ok(())
}

fn reveals_secret(diff: &str, git: Option<&Git>) -> bool {
    mask::real_secrets(diff)
        .unique()
        .any(|secret| !git.is_some_and(|git| git.has_committed(secret)))
}
