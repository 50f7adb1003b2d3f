//! `hedgerow serve`: starts the HTTP server with the limits from its flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hedgerow::{ByteSize, ParamValue};
use hedgerow_serve::{Options, Server};

use crate::console;
use crate::error::CliResult;
use crate::options::seconds;

const EXAMPLES: &str = "\
Examples:
  hedgerow serve penguins.hedgerow
  hedgerow serve folds/ --watch
  curl localhost:8080/invocations -H 'Content-Type: text/csv' --data-binary @new.csv
  curl 'localhost:8080/invocations?output=contributions' -H 'Accept: application/json' \\
      -H 'Content-Type: application/json' -d '{\"age\": 31, \"town\": \"Ely\"}'

Anyone who can reach the address can use the model: there is no TLS and no password.";

/// Answer requests for a model's predictions over HTTP
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Serve {
    /// A model in any format, or a folder of models that answer together
    model: PathBuf,
    /// The address to listen at. 0.0.0.0 lets other machines in
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen at. 0 takes any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The largest body of a request [default: 6MiB]
    #[arg(long, value_name = "SIZE", value_parser = n_bytes)]
    max_body: Option<u64>,
    /// The longest that a request may take to arrive, or to be answered [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The threads that work on requests of many rows [default: one for each core]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    /// How many such requests may wait. Any more get status 503 [default: 100]
    #[arg(long, value_name = "N")]
    queue: Option<usize>,
    /// Reload the model whenever its files change, as SIGHUP does
    #[arg(long)]
    watch: bool,
}

impl Serve {
    pub(crate) fn run(self) -> CliResult {
        let mut options = Options::default();
        options.warnings = console::warnings();
        options.max_body_bytes = self.max_body.map_or(options.max_body_bytes, |size| size as usize);
        options.timeout = self.timeout.unwrap_or(options.timeout);
        options.n_workers = self.workers.unwrap_or(options.n_workers);
        options.queue_len = self.queue.unwrap_or(options.queue_len);
        options.reloads_on_change = self.watch;
        Ok(Server::from_path(&self.model, options)?.run(&self.host, self.port)?)
    }
}

fn n_bytes(text: &str) -> Result<u64, String> {
    let size = ByteSize::parse(text).ok_or_else(|| format!("expected {}", ByteSize::expected()))?;
    Ok(size.0)
}
