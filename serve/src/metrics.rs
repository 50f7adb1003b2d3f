//! The Prometheus metrics of `/metrics`. No label comes from a request, so the number of series is
//! bounded.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Metrics {
    registry: Registry,
    invocations: Family<[(&'static str, u16); 1], Counter>,
    seconds: Histogram,
    pub(crate) rows: Counter,
    reloads: Family<[(&'static str, &'static str); 1], Counter>,
    jobs: Gauge,
    models: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("hedgerow");
        let (invocations, rows) = (Family::default(), Counter::default());
        let (jobs, models) = (Gauge::default(), Gauge::default());
        let seconds = Histogram::new(exponential_buckets(0.000_125, 2.0, 20));
        registry.register("invocations", "Requests for predictions", invocations.clone());
        registry.register(
            "invocation_seconds",
            "From a request's head to its answer",
            seconds.clone(),
        );
        registry.register("rows", "Rows predicted", rows.clone());
        registry.register("jobs", "Requests with the workers or waiting for them", jobs.clone());
        registry.register("models", "Models loaded, an ensemble counting as one", models.clone());
        let reloads = Family::default();
        registry.register("reloads", "Attempts to replace the model", reloads.clone());
        Self { registry, invocations, seconds, rows, reloads, jobs, models }
    }

    pub(crate) fn count_reload(&self, has_succeeded: bool) {
        let outcome = if has_succeeded { "success" } else { "failure" };
        self.reloads.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(crate) fn count_invocation(&self, status: StatusCode, time: Duration) {
        self.invocations.get_or_create(&[("status", status.as_u16())]).inc();
        self.seconds.observe(time.as_secs_f64());
    }

    pub(crate) fn render(&self, n_jobs: usize, n_models: usize) -> String {
        self.jobs.set(n_jobs as i64);
        self.models.set(n_models as i64);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}
