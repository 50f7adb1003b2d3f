//! Handles one request for predictions. The checks are in the same order as in SageMaker's
//! container, so that a request with several faults gets the same status.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hedgerow::{Dataset, Output, PredictOptions, Warnings};

use crate::body::SMALL_BYTES;
use crate::ensemble::{Ensemble, Loaded};
use crate::error::{HttpError, HttpResult, check_size};
use crate::fields;
use crate::request::{OutputRequest, RequestTable, header};
use crate::response::{ResponseWriter, Style, negotiate};
use crate::state::AppState;

/// The library scores up to this many rows on the calling thread.
const FEW_ROWS: usize = 32;
const WARNING: &str = "x-hedgerow-warning";
const MAX_WARNINGS: usize = 8;

pub(crate) async fn invoke(
    app: Arc<AppState>,
    loaded: HttpResult<Loaded>,
    style: Style,
    request: Request,
) -> Response {
    let started = Instant::now();
    let response = respond(Arc::clone(&app), loaded, style, request).await.into_response();
    app.metrics.count_invocation(response.status(), started.elapsed());
    response
}

async fn respond(
    app: Arc<AppState>,
    loaded: HttpResult<Loaded>,
    style: Style,
    request: Request,
) -> HttpResult<Response> {
    let (head, body) = request.into_parts();
    let body = Bytes::from_owner(app.body_reader.receive(body).await?);
    let loaded = loaded?;
    if body.trim_ascii().is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let (warnings, collected) = Warnings::collected();
    let table = RequestTable::new(&head, body, warnings.clone())?;
    let wanted = OutputRequest::new(&head)?;
    let ensemble = loaded.map_err(HttpError::load_failed)?;
    let is_small = table.n_bytes() <= SMALL_BYTES && wanted.output.is_none();
    let invocation = Invocation { app: Arc::clone(&app), ensemble, style, head, wanted, table };
    let mut response = match is_small.then(|| invocation.read()).transpose()? {
        Some(tables) if tables[0].n_rows() <= FEW_ROWS => {
            invocation.score(&tables, warnings, None)?
        }
        read => {
            let task = move |is_cancelled| {
                let tables = read.map_or_else(|| invocation.read(), Ok)?;
                invocation.score(&tables, warnings, Some(is_cancelled))
            };
            app.pool.run(task).await?
        }
    };
    for warning in collected().iter().take(MAX_WARNINGS).filter_map(|text| as_header(text)) {
        response.headers_mut().append(WARNING, warning);
    }
    Ok(response)
}

/// A parsed request, with everything that a pool thread needs to answer it.
struct Invocation {
    app: Arc<AppState>,
    ensemble: Arc<Ensemble>,
    style: Style,
    head: Parts,
    wanted: OutputRequest,
    table: RequestTable,
}

impl Invocation {
    /// Reads the body once for each of the ensemble's schemas.
    fn read(&self) -> HttpResult<Vec<Dataset<'static>>> {
        self.ensemble.schemas().iter().map(|schema| self.table.read(schema)).collect()
    }

    fn score(
        &self,
        tables: &[Dataset<'_>],
        warnings: Warnings,
        is_cancelled: Option<Arc<AtomicBool>>,
    ) -> HttpResult<Response> {
        let Self { app, ensemble, wanted, head, .. } = self;
        let (model, options) = (ensemble.first(), &app.options);
        let output = wanted.output.unwrap_or_default();
        let values_per_row = match output {
            Output::Survival => wanted.times.len(),
            _ => model.most_values(output),
        };
        check_size(tables[0].n_rows(), values_per_row)?;
        let predict_options = PredictOptions::new().times(&wanted.times).warnings(warnings);
        let predict_options =
            is_cancelled.clone().into_iter().fold(predict_options, PredictOptions::cancel_on);
        let values =
            ensemble.predict(tables, output, predict_options).map_err(HttpError::bad_payload)?;
        let style = if self.style == Style::Selected && wanted.output.is_some() {
            Style::Plain
        } else {
            self.style
        };
        let (content_type, format) =
            negotiate(header(head, ACCEPT.as_str()), options.default_accept.as_deref(), style)?;
        let fields = match style {
            Style::Selected => fields::selected(model, &options.selected_keys, &options.warnings)?,
            _ => fields::plain(model, wanted.output),
        };
        let writer =
            ResponseWriter { model, values: &values, fields, style, is_batch: options.is_batch };
        let body = writer.write(format, is_cancelled.as_deref()).map_err(HttpError::bad_payload)?;
        app.metrics.rows.inc_by(values.nrows() as u64);
        Ok(([(CONTENT_TYPE, content_type)], body).into_response())
    }
}

/// A warning as a header value. It may quote the request, so all but printable ASCII is escaped.
fn as_header(warning: &str) -> Option<HeaderValue> {
    const MAX_CHARS: usize = 300;
    let show = |c: char| {
        if c == ' ' || c.is_ascii_graphic() { c.into() } else { c.escape_default().to_string() }
    };
    warning.chars().take(MAX_CHARS).map(show).collect::<String>().try_into().ok()
}
