//! Error responses: a status and a line of plain text.

use std::fmt::Display;

use axum::http::header::{CONNECTION, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

/// The most values in a request's table or its response. Either may be far larger than the body.
const MAX_VALUES: usize = 1 << 25;

pub(crate) type HttpResult<T> = Result<T, HttpError>;

pub(crate) struct HttpError {
    status: StatusCode,
    message: String,
}

impl HttpError {
    pub(crate) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: format!("{message}\n") }
    }

    pub(crate) fn unsupported_media(cause: impl Display) -> Self {
        Self::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause)
    }

    pub(crate) fn bad_payload(cause: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("Unable to evaluate payload provided: {cause}"))
    }

    pub(crate) fn load_failed(cause: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("Unable to load model: {cause}"))
    }

    pub(crate) fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full; try again shortly")
    }
}

/// Fails with 413 if `n_rows` rows of `n_each` values are too many.
pub(crate) fn check_size(n_rows: usize, n_each: usize) -> HttpResult<()> {
    if n_rows.saturating_mul(n_each) > MAX_VALUES {
        let problem =
            format!("{n_rows} rows of {n_each} values are over the limit of {MAX_VALUES} values");
        return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, problem));
    }
    Ok(())
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        // The message may quote the request, so `nosniff` stops a browser from rendering it as
        // HTML.
        let mut response =
            (self.status, [(X_CONTENT_TYPE_OPTIONS, "nosniff")], self.message).into_response();
        let advice = match self.status {
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            StatusCode::REQUEST_TIMEOUT | StatusCode::PAYLOAD_TOO_LARGE => {
                Some((CONNECTION, "close"))
            }
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, text)| (name, HeaderValue::from_static(text))));
        response
    }
}
