//! One request for predictions. Its checks come in the order that SageMaker's container has them.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hedgerow::{Dataset, Output, PredictOptions, Warnings};

use crate::ensemble::Ensemble;
use crate::intake::SMALL_BYTES;
use crate::refusal::{Outcome, Refusal, check_size};
use crate::request::{Question, Table, header};
use crate::response::{Answer, Style, negotiate};
use crate::routes::App;
use crate::selection;

/// The library scores up to so many rows on the thread that asks.
const FEW_ROWS: usize = 32;
const WARNING: &str = "x-hedgerow-warning";
const MAX_WARNINGS: usize = 8;

/// An ensemble, or why it could not be loaded.
pub(crate) type Loaded = Result<Arc<Ensemble>, String>;

pub(crate) async fn invoke(
    app: Arc<App>,
    loaded: Outcome<Loaded>,
    style: Style,
    request: Request,
) -> Response {
    let started = Instant::now();
    let response = answer(Arc::clone(&app), loaded, style, request).await.into_response();
    app.metrics.count_invocation(response.status(), started.elapsed());
    response
}

async fn answer(
    app: Arc<App>,
    loaded: Outcome<Loaded>,
    style: Style,
    request: Request,
) -> Outcome<Response> {
    let (head, body) = request.into_parts();
    let body = Bytes::from_owner(app.intake.receive(body).await?);
    let loaded = loaded?;
    if body.trim_ascii().is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let (warnings, given) = Warnings::collected();
    let table = Table::of(&head, body, warnings.clone())?;
    let question = Question::of(&head)?;
    let ensemble = loaded.map_err(Refusal::unloadable)?;
    let is_quick = table.n_bytes() <= SMALL_BYTES && question.output.is_none();
    let call = Call { app: Arc::clone(&app), ensemble, style, head, question, table };
    let mut response = match is_quick.then(|| call.read()).transpose()? {
        Some(tables) if tables[0].n_rows() <= FEW_ROWS => call.score(&tables, warnings)?,
        read => {
            let job = move || call.score(&read.map_or_else(|| call.read(), Ok)?, warnings);
            app.workers.run(job).await?
        }
    };
    for warning in given().iter().take(MAX_WARNINGS).filter_map(|text| as_header(text)) {
        response.headers_mut().append(WARNING, warning);
    }
    Ok(response)
}

struct Call {
    app: Arc<App>,
    ensemble: Arc<Ensemble>,
    style: Style,
    head: Parts,
    question: Question,
    table: Table,
}

impl Call {
    /// The rows, as each of the ensemble's schemas reads them.
    fn read(&self) -> Outcome<Vec<Dataset<'static>>> {
        self.ensemble.schemas().iter().map(|schema| self.table.read(schema)).collect()
    }

    fn score(&self, tables: &[Dataset<'_>], warnings: Warnings) -> Outcome<Response> {
        let Self { app, ensemble, question, head, .. } = self;
        let (model, options) = (ensemble.first(), &app.options);
        let output = question.output.unwrap_or_default();
        let values_per_row = match output {
            Output::Survival => question.times.len(),
            _ => model.most_values(output),
        };
        check_size(tables[0].n_rows(), values_per_row)?;
        let how = PredictOptions::new().times(&question.times).warnings(warnings);
        let values = ensemble.predict(tables, output, how).map_err(Refusal::unscorable)?;
        let style = if self.style == Style::Selected && question.output.is_some() {
            Style::Plain
        } else {
            self.style
        };
        let (content_type, media) =
            negotiate(header(head, ACCEPT.as_str()), options.default_accept.as_deref(), style)?;
        let fields = match style {
            Style::Selected => {
                selection::selected(model, &options.selected_keys, &options.warnings)?
            }
            _ => selection::plain(model, question.output),
        };
        let answer = Answer { model, values: &values, fields, style, is_batch: options.is_batch };
        let body = answer.write(media).map_err(Refusal::unscorable)?;
        app.metrics.rows.inc_by(values.nrows() as u64);
        Ok(([(CONTENT_TYPE, content_type)], body).into_response())
    }
}

/// A warning may quote the request, so all but printable ASCII is escaped.
fn as_header(warning: &str) -> Option<HeaderValue> {
    const MAX_CHARS: usize = 300;
    let show = |c: char| {
        if c == ' ' || c.is_ascii_graphic() { c.into() } else { c.escape_default().to_string() }
    };
    warning.chars().take(MAX_CHARS).map(show).collect::<String>().try_into().ok()
}
