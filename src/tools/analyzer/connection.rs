//! JSON-RPC with a language server, one request at a time.

use std::{process::Stdio, time::Duration};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, Command},
    sync::mpsc,
    time::timeout,
};

use crate::runner::process::ProcessTree;

const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub struct Connection {
    input: ChildStdin,
    messages: mpsc::UnboundedReceiver<Value>,
    last_id: u64,
    /// How long the server may take over one message.
    patience: Duration,
    _server: ProcessTree,
}

impl Connection {
    pub fn open(mut command: Command, patience: Duration) -> Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = ProcessTree::spawn(command)?;
        let input = server.0.stdin().take().context("no input pipe")?;
        let mut output = BufReader::new(server.0.stdout().take().context("no output pipe")?);
        let (sender, messages) = mpsc::unbounded_channel();
        // Always reading, so that neither side blocks on a full pipe.
        tokio::spawn(async move {
            while read(&mut output)
                .await
                .is_ok_and(|message| sender.send(message).is_ok())
            {}
        });
        Ok(Self {
            input,
            messages,
            last_id: 0,
            patience,
            _server: server,
        })
    }

    pub async fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({ "method": method, "params": params }))
            .await
    }

    /// The result, or null if the server declines. Notifications that come first go to `on_notice`.
    pub async fn request(
        &mut self,
        method: &str,
        params: Value,
        mut on_notice: impl FnMut(Value),
    ) -> Result<Value> {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }))
            .await?;
        let patience = self.patience;
        let answer = async {
            loop {
                let mut message = self.messages.recv().await.context("it stopped")?;
                match (message.get("id"), message.get("method")) {
                    (Some(id), None) if *id == self.last_id => return Ok(message["result"].take()),
                    (Some(id), Some(_)) => self.send(json!({ "id": id, "result": null })).await?,
                    _ => on_notice(message),
                }
            }
        };
        timeout(patience, answer)
            .await
            .context("it did not answer in time")?
    }

    async fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        timeout(self.patience, self.input.write_all(frame.as_bytes()))
            .await
            .context("it stopped reading")?
            .context("it stopped")
    }
}

async fn read(output: &mut (impl AsyncBufRead + Unpin)) -> Result<Value> {
    let mut length = None;
    let length = loop {
        let mut line = String::new();
        ensure!(output.read_line(&mut line).await? > 0, "the output ended");
        match (line.trim().strip_prefix("Content-Length:"), length) {
            (Some(digits), _) => length = Some(digits.trim().parse()?),
            (None, Some(length)) if line.trim().is_empty() => break length,
            // Other headers, and what a version manager's shim prints first.
            _ => {}
        }
    };
    ensure!(length <= MAX_MESSAGE_BYTES, "a message is too long");
    let mut body = vec![0; length];
    output.read_exact(&mut body).await?;
    let message: Value = serde_json::from_slice(&body)?;
    ensure!(message.is_object(), "a message is not an object");
    Ok(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn reads_frames_after_a_banner_and_refuses_a_cut_one() {
        let text = "Using Dart 3\n\nContent-Length: 10\r\nContent-Type: x\r\n\r\n{\"a\":\"é\"}Content-Length: 9\r\n\r\n{}";
        let mut output = text.as_bytes();
        assert_eq!(read(&mut output).await.unwrap(), json!({ "a": "é" }));
        assert!(read(&mut output).await.is_err());
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn a_silent_or_dead_server_is_an_error() {
        for (script, patience, complaint) in [
            ("sleep 600", 50, "did not answer"),
            ("exit 1", 60_000, "stopped"),
        ] {
            let mut command = Command::new("sh");
            command.args(["-c", script]);
            let mut connection =
                Connection::open(command, Duration::from_millis(patience)).unwrap();
            let error = connection
                .request("initialize", json!({}), drop)
                .await
                .unwrap_err();
            assert!(error.to_string().contains(complaint), "{error}");
        }
    }
}
