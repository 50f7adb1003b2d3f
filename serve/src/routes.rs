//! The routes, and what they share.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use hedgerow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Options;
use crate::catalogue::Catalogue;
use crate::class::Class;
use crate::intake::Intake;
use crate::invoke::{Loaded, invoke};
use crate::metrics::{self, Metrics};
use crate::options::n_cores;
use crate::refusal::{Outcome, Refusal};
use crate::response::Style;
use crate::workers::Workers;

pub(crate) enum Served {
    One(Loaded),
    Many(Catalogue),
}

pub(crate) struct App {
    pub(crate) options: Options,
    pub(crate) intake: Intake,
    pub(crate) workers: Workers,
    pub(crate) metrics: Metrics,
}

type One = State<Arc<(Arc<App>, Loaded)>>;
type Many = State<Arc<(Arc<App>, Catalogue)>>;

pub(crate) fn router(served: Served, options: Options) -> Result<Router> {
    let (intake, workers) = (Intake::new(&options), Workers::start(&options)?);
    let app = Arc::new(App { options, intake, workers, metrics: Metrics::new() });
    Ok(match served {
        Served::One(loaded) => Router::new()
            .route(
                "/ping",
                get(async |State(one): One| one.1.as_ref().map(drop).map_err(Refusal::unloadable)),
            )
            .route("/execution-parameters", get(async |State(one): One| one.0.limits(n_cores())))
            .route("/metrics", get(async |State(one): One| one.0.report(one.1.is_ok().into())))
            .route("/model", get(describe))
            .route("/invocations", post(invoke_one))
            .with_state(Arc::new((app, loaded))),
        Served::Many(catalogue) => Router::new()
            .route("/ping", get(async || ()))
            .route("/execution-parameters", get(async |State(many): Many| many.0.limits(1)))
            .route("/metrics", get(async |State(many): Many| many.0.report(many.1.len())))
            .route("/models", get(list).post(load))
            .route("/models/{name}", get(show).delete(unload))
            .route("/models/{name}/invoke", post(invoke_named))
            .with_state(Arc::new((app, catalogue))),
    })
}

impl App {
    fn limits(&self, n_concurrent: usize) -> Response {
        as_json(&json!({
            "MaxConcurrentTransforms": n_concurrent,
            "BatchStrategy": "MULTI_RECORD",
            "MaxPayloadInMB": self.options.max_body_bytes >> 20,
        }))
    }

    fn report(&self, n_models: usize) -> Response {
        let text = self.metrics.report(self.workers.n_jobs(), n_models);
        ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response()
    }
}

async fn invoke_one(State(one): One, request: Request) -> Response {
    let (app, loaded) = &*one;
    let style = if app.options.selected_keys.is_empty() { Style::Plain } else { Style::Selected };
    invoke(Arc::clone(app), Ok(loaded.clone()), style, request).await
}

async fn describe(State(one): One) -> Outcome<Response> {
    let ensemble = one.1.as_ref().map_err(Refusal::unloadable)?;
    let (model, schema) = (ensemble.first(), ensemble.first().schema());
    let classes = schema.classes().map(|_| Class::all(model));
    let positive_class = model.positive_class().map(|_| Class::new(model, 1));
    Ok(as_json(&json!({
        "objective": model.objective().name(),
        "n_models": ensemble.n_models(),
        "n_features": schema.n_features(),
        "features": schema.feature_names(),
        "offset_columns": schema.offset_columns(),
        "classes": classes,
        "positive_class": positive_class,
    })))
}

async fn invoke_named(State(many): Many, Path(name): Path<String>, request: Request) -> Response {
    invoke(Arc::clone(&many.0), many.1.ensemble(&name).map(Ok), Style::Terse, request).await
}

async fn load(State(many): Many, request: Request) -> Outcome<Response> {
    #[derive(Deserialize)]
    struct Order {
        model_name: String,
        url: String,
    }
    let app = Arc::clone(&many.0);
    let body = app.intake.receive(request.into_body()).await?;
    let Order { model_name, url } = serde_json::from_slice(body.as_ref())
        .map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))?;
    let loaded = app.workers.run(move || many.1.load(&model_name, &url, &many.0.options));
    Ok(as_json(&loaded.await?))
}

async fn list(State(many): Many, uri: Uri) -> Response {
    let query: HashMap<_, _> =
        form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).collect();
    as_json(&many.1.page(query.get("next_page_token").map_or("", |token| token)))
}

async fn show(State(many): Many, Path(name): Path<String>) -> Outcome<Response> {
    Ok(as_json(&many.1.describe(&name)?))
}

async fn unload(State(many): Many, Path(name): Path<String>) -> Outcome<Response> {
    Ok(as_json(&many.1.unload(&name).await?))
}

fn as_json(value: &Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
