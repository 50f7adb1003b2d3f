//! One request for predictions. Its checks come in the order that SageMaker's container has them.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hedgerow::{Model, Output, PredictOptions, Warnings};

use crate::ensemble::Ensemble;
use crate::intake::SMALL_BYTES;
use crate::refusal::{Outcome, Refusal};
use crate::request::{Form, Question, Rows, header};
use crate::response::{Answer, Style, negotiate};
use crate::routes::App;
use crate::selection;

/// The library scores up to so many rows on the thread that asks.
const FEW_ROWS: usize = 32;
/// The most values in a request's table or in its answer, which may be far larger than its body.
const MAX_VALUES: usize = 1 << 25;
const WARNING: &str = "x-hedgerow-warning";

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
    let body = app.intake.receive(body).await?;
    let (loaded, bytes) = (loaded?, body.bytes());
    if bytes.trim_ascii().is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let form = Form::of(&head, bytes, loaded.as_ref().ok().map(|its| its.first().schema()))?;
    let question = Question::of(&head)?;
    let is_quick =
        bytes.len() <= SMALL_BYTES && matches!(form, Form::Bare(_)) && question.name.is_none();
    let call = Call { app: Arc::clone(&app), loaded, style, head, question };
    let (warnings, given) = Warnings::collected();
    let parsed = is_quick.then(|| call.parse(form, bytes, &warnings)).transpose()?;
    let mut response = match parsed {
        Some(rows) if rows.n_rows() <= FEW_ROWS => call.score(rows, warnings)?,
        _ => {
            let parse_and_score = move || {
                let rows = parsed.map_or_else(|| call.parse(form, body.bytes(), &warnings), Ok)?;
                call.score(rows, warnings)
            };
            app.workers.run(parse_and_score).await?
        }
    };
    for warning in given().iter().take(4).filter_map(|text| as_header(text)) {
        response.headers_mut().append(WARNING, warning);
    }
    Ok(response)
}

struct Call {
    app: Arc<App>,
    loaded: Loaded,
    style: Style,
    head: Parts,
    question: Question,
}

impl Call {
    fn parse(&self, form: Form, body: &[u8], warnings: &Warnings) -> Outcome<Rows> {
        form.parse(body, self.loaded.as_ref().ok().map(|its| its.first().schema()), warnings)
    }

    fn score(&self, rows: Rows, warnings: Warnings) -> Outcome<Response> {
        let Self { app, question, head, .. } = self;
        let ensemble = self.loaded.as_ref().map_err(Refusal::unloadable)?;
        let (model, options) = (ensemble.first(), &app.options);
        check_size(rows.n_rows(), most_values(model, question))?;
        let data = rows.for_model(model.schema())?;
        let how = PredictOptions::new().times(&question.times).warnings(warnings);
        let values = ensemble.predict(&data, question.output, how).map_err(Refusal::unscorable)?;
        let style = if self.style == Style::Selected && question.name.is_some() {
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
            _ => selection::plain(model, question),
        };
        let answer = Answer { model, values: &values, fields, style, is_batch: options.is_batch };
        let body = answer.write(media).map_err(Refusal::unscorable)?;
        app.metrics.rows.inc_by(values.nrows() as u64);
        Ok(([(CONTENT_TYPE, content_type)], body).into_response())
    }
}

pub(crate) fn check_size(n_rows: usize, n_each: usize) -> Outcome<()> {
    if n_rows.saturating_mul(n_each) > MAX_VALUES {
        let problem =
            format!("{n_rows} rows of {n_each} values are over the limit of {MAX_VALUES} values");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem));
    }
    Ok(())
}

fn most_values(model: &Model, question: &Question) -> usize {
    match question.output {
        Output::Survival => question.times.len(),
        output => model.most_values(output),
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
