//! The routes of a single-model and of a multi-model server, and their handlers.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::class::Class;
use crate::error::{HttpError, HttpResult};
use crate::invoke::invoke;
use crate::metrics;
use crate::model_store::ModelStore;
use crate::options::n_cores;
use crate::reload::CurrentModel;
use crate::response::Style;
use crate::state::AppState;

pub(crate) enum Served {
    Single(Arc<CurrentModel>),
    Multi(ModelStore),
}

/// The state of a server of one model or ensemble.
struct SingleModel {
    app: Arc<AppState>,
    current: Arc<CurrentModel>,
}

/// The state of a server that loads models on request.
struct MultiModel {
    app: Arc<AppState>,
    store: ModelStore,
}

type Single = State<Arc<SingleModel>>;
type Multi = State<Arc<MultiModel>>;

pub(crate) fn router(served: Served, app: Arc<AppState>) -> Router {
    match served {
        Served::Single(current) => Router::new()
            .route(
                "/ping",
                get(async |State(state): Single| {
                    state.current.get().map(drop).map_err(HttpError::load_failed)
                }),
            )
            .route(
                "/execution-parameters",
                get(async |State(state): Single| state.app.execution_parameters(n_cores())),
            )
            .route(
                "/metrics",
                get(async |State(state): Single| {
                    state.app.metrics_response(state.current.get().is_ok().into())
                }),
            )
            .route("/model", get(describe))
            .route("/invocations", post(invoke_single))
            .with_state(Arc::new(SingleModel { app, current })),
        Served::Multi(store) => Router::new()
            .route("/ping", get(async || ()))
            .route(
                "/execution-parameters",
                get(async |State(state): Multi| state.app.execution_parameters(1)),
            )
            .route(
                "/metrics",
                get(async |State(state): Multi| state.app.metrics_response(state.store.len())),
            )
            .route("/models", get(list).post(load))
            .route("/models/{name}", get(show).delete(unload))
            .route("/models/{name}/invoke", post(invoke_named))
            .with_state(Arc::new(MultiModel { app, store })),
    }
}

impl AppState {
    fn execution_parameters(&self, n_concurrent: usize) -> Response {
        as_json(&json!({
            "MaxConcurrentTransforms": n_concurrent,
            "BatchStrategy": "MULTI_RECORD",
            "MaxPayloadInMB": self.options.max_body_bytes >> 20,
        }))
    }

    fn metrics_response(&self, n_models: usize) -> Response {
        let text = self.metrics.render(self.pool.n_jobs(), n_models);
        ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response()
    }
}

async fn invoke_single(State(state): Single, request: Request) -> Response {
    let SingleModel { app, current } = &*state;
    let style = if app.options.selected_keys.is_empty() { Style::Plain } else { Style::Selected };
    invoke(Arc::clone(app), Ok(current.get()), style, request).await
}

async fn describe(State(state): Single) -> HttpResult<Response> {
    let ensemble = state.current.get().map_err(HttpError::load_failed)?;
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

async fn invoke_named(State(state): Multi, Path(name): Path<String>, request: Request) -> Response {
    invoke(Arc::clone(&state.app), state.store.ensemble(&name).map(Ok), Style::MultiModel, request)
        .await
}

async fn load(State(state): Multi, request: Request) -> HttpResult<Response> {
    #[derive(Deserialize)]
    struct LoadRequest {
        model_name: String,
        url: String,
    }
    let app = Arc::clone(&state.app);
    let body = app.body_reader.receive(request.into_body()).await?;
    let LoadRequest { model_name, url } = serde_json::from_slice(body.as_ref())
        .map_err(|cause| HttpError::new(StatusCode::BAD_REQUEST, cause))?;
    let loaded = app.pool.run(move |_| state.store.load(&model_name, &url, &state.app.options));
    Ok(as_json(&loaded.await?))
}

async fn list(State(state): Multi, uri: Uri) -> Response {
    let query: HashMap<_, _> =
        form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).collect();
    as_json(&state.store.page(query.get("next_page_token").map_or("", |token| token)))
}

async fn show(State(state): Multi, Path(name): Path<String>) -> HttpResult<Response> {
    Ok(as_json(&state.store.describe(&name)?))
}

async fn unload(State(state): Multi, Path(name): Path<String>) -> HttpResult<Response> {
    Ok(as_json(&state.store.unload(&name).await?))
}

fn as_json(value: &Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
