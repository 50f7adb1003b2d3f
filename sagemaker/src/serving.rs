//! From the variables of a SageMaker endpoint or batch transform to a server.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use hedgerow::{Error, Result, Warnings};
use hedgerow_serve::{Options, Server};

use crate::layout::{Layout, variable};

const MAX_MULTI_MODEL_BYTES: usize = 20 << 20;

/// Serves as the environment says until SIGTERM, at `host` and at `port` or else the platform's.
pub fn serve(host: &str, port: Option<u16>, warnings: &Warnings) -> Result<()> {
    if variable("SAGEMAKER_PROGRAM").is_some() {
        return Err(Error::param(
            "SAGEMAKER_PROGRAM",
            "script mode is not supported; leave out the entry point",
        ));
    }
    let port = port.or(number("SAGEMAKER_BIND_TO_PORT")?).unwrap_or(8080);
    let is_true = |name| variable(name).map(|text| text.trim().eq_ignore_ascii_case("true"));
    let mut options = Options::default();
    options.warnings = warnings.clone();
    options.max_body_bytes = number("MAX_CONTENT_LENGTH")?.unwrap_or(options.max_body_bytes);
    options.n_workers = number("SAGEMAKER_MODEL_SERVER_WORKERS")?.unwrap_or(options.n_workers);
    let seconds = number::<u32>("SAGEMAKER_MODEL_SERVER_TIMEOUT")?;
    options.timeout =
        seconds.map_or(options.timeout, |seconds| Duration::from_secs(seconds.max(1).into()));
    options.is_batch = variable("SAGEMAKER_BATCH").is_some();
    options.is_ensemble = is_true("SAGEMAKER_INFERENCE_ENSEMBLE").unwrap_or(true);
    options.default_accept = variable("SAGEMAKER_DEFAULT_INVOCATIONS_ACCEPT");
    let is_multi_model = is_true("SAGEMAKER_MULTI_MODEL") == Some(true);
    if is_multi_model {
        let limit = number("SAGEMAKER_MAX_REQUEST_SIZE")?.unwrap_or(options.max_body_bytes);
        options.max_body_bytes = limit.min(MAX_MULTI_MODEL_BYTES);
        options.queue_len = number("SAGEMAKER_MODEL_JOB_QUEUE_SIZE")?.unwrap_or(options.queue_len);
        options.memory_for_models = number("HEDGEROW_MEMORY_FOR_MODELS")?;
        if variable("SAGEMAKER_NUM_MODEL_WORKERS").is_some() {
            warnings.warn(
                "SAGEMAKER_NUM_MODEL_WORKERS is unused, since every worker serves every model",
            );
        }
    }
    let payload = number::<usize>("SAGEMAKER_MAX_PAYLOAD_IN_MB")?.unwrap_or(0);
    options.max_body_bytes = options.max_body_bytes.max(payload.saturating_mul(1 << 20));
    let keys =
        variable("SAGEMAKER_INFERENCE_OUTPUT").unwrap_or_default().replace(' ', "").to_lowercase();
    options.selected_keys =
        keys.split(',').filter(|key| !key.is_empty()).map(str::to_owned).collect();

    let base = Layout::from_env().base;
    let folder = variable("SM_MODEL_DIR").map_or_else(|| base.join("model"), PathBuf::from);
    let server = match is_multi_model {
        true => Server::multi_model(base.join("models"), options),
        false => Server::from_path(&folder, options.clone()).unwrap_or_else(|cause| {
            warnings.warn(format!("Unable to load model: {cause}"));
            Server::from_load_error(&cause, options)
        }),
    };
    server.run(host, port)
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>> {
    let parse = |text: String| {
        text.trim()
            .parse()
            .map_err(|_| Error::param(name, format!("got {text:?}; expected a whole number")))
    };
    variable(name).map(parse).transpose()
}
