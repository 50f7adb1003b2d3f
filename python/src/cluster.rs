//! A worker's TCP link to the others.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hedgerow::cluster::{Cluster, tcp};
use hedgerow::{Collective, Error, threads};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::OrRaise;

/// A port that is bound, and yet to be connected.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Listener {
    listener: Mutex<Option<tcp::Listener>>,
    #[pyo3(get)]
    address: String,
}

#[pymethods]
impl Listener {
    #[new]
    fn new(address: &str) -> PyResult<Self> {
        let listener = tcp::Listener::bind(address).or_raise()?;
        Ok(Self { address: listener.address().to_string(), listener: Mutex::new(Some(listener)) })
    }

    fn connect(
        &self,
        py: Python<'_>,
        rank: usize,
        peers: Vec<String>,
        token: String,
        timeout: f64,
    ) -> PyResult<Link> {
        let connect = || {
            let refusal = |_| Error::param("timeout", format!("got {timeout}; expected seconds"));
            let timeout = Duration::try_from_secs_f64(timeout).map_err(refusal)?;
            let listener = threads::lock(&self.listener).take();
            let listener = listener.ok_or_else(|| Error::other("the port has been used"))?;
            listener.connect(&tcp::Options::new(rank, peers, token).timeout(timeout))
        };
        py.detach(connect).map(Link).or_raise()
    }
}

#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Link(pub(crate) Arc<tcp::TcpCluster>);

#[pymethods]
impl Link {
    /// `data` as these `parts` of a table that the workers hold between them.
    fn join(&self, data: &Bound<'_, Dataset>, parts: Vec<(u64, usize)>) -> PyResult<Dataset> {
        let (py, data) = (data.py(), data.get().0.clone());
        py.detach(|| data.join_parts(self.0.clone(), &parts)).map(Dataset).or_raise()
    }

    /// Every worker's bytes, in the order of their ranks.
    fn allgather(&self, py: Python<'_>, bytes: Vec<u8>) -> PyResult<Vec<Vec<u8>>> {
        py.detach(|| self.0.allgather(bytes)).or_raise()
    }

    #[getter]
    fn rank(&self) -> usize {
        self.0.rank()
    }

    #[getter]
    fn n_workers(&self) -> usize {
        self.0.n_workers()
    }

    fn abort(&self, py: Python<'_>, reason: &str) {
        py.detach(|| self.0.abort(&reason));
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
