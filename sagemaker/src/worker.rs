//! One worker of a job: its link to the others, and its share of the rows.

use std::sync::Arc;

use hedgerow::cluster::tcp::TcpCluster;
use hedgerow::{Collective, Dataset, Params};

use crate::channels::no_rows;
use crate::failure::Outcome;
use crate::hosts::{Seat, exchange};
use crate::job::Job;
use crate::kfold;

pub(crate) struct Worker<'a> {
    pub(crate) job: &'a Job,
    pub(crate) params: Params,
    pub(crate) cluster: Option<Arc<TcpCluster>>,
    pub(crate) rank: usize,
    pub(crate) master_rank: usize,
}

/// `tables` has this worker's share of each channel.
pub(crate) fn run(
    job: &Job,
    tables: Vec<Dataset<'static>>,
    seats: &[Seat],
    [rank, master_rank]: [usize; 2],
) -> Outcome {
    let mut params = job.hyper.params.clone();
    if job.hyper.uses_every_gpu {
        params.push("device", format!("gpu:{}", seats[rank].1));
    }
    let worker =
        Worker { job, params, cluster: job.hosts.regroup(seats, rank)?, rank, master_rank };
    let mut tables = tables.into_iter();
    let (train, validation) = (tables.next().map_or_else(no_rows, Ok)?, tables.next());
    let outcome = match job.hyper.folds {
        Some(folds) => kfold::run(&worker, [train, validation.map_or_else(no_rows, Ok)?], folds),
        None => worker.train_one(train, validation),
    };
    let outcome = outcome.and_then(|()| worker.finish());
    outcome.inspect_err(|failure| worker.cluster.iter().for_each(|cluster| cluster.abort(failure)))
}

impl Worker<'_> {
    /// Whether it is the one that writes and prints.
    pub(crate) fn is_master(&self) -> bool {
        self.rank == self.master_rank
    }

    /// Whether any worker has had SIGTERM. All must ask together.
    pub(crate) fn is_stopping(&self) -> Outcome<bool> {
        Ok(exchange(self.cluster.as_deref(), self.job.stop.is_asked())?.contains(&true))
    }

    fn train_one(&self, train: Dataset<'static>, validation: Option<Dataset<'static>>) -> Outcome {
        let join = |data: Dataset<'static>| {
            self.cluster.iter().try_fold(data, |data, cluster| data.join(cluster.clone()))
        };
        let train = join(train)?;
        self.fit(&train, validation.map(join).transpose()?.as_ref(), None).map(drop)
    }

    /// No worker gets past this until the master has saved.
    fn finish(&self) -> Outcome {
        if self.is_stopping()? && self.is_master() {
            self.job.warnings.warn("SIGTERM stopped training, and the model so far is saved");
            self.clear_model_folder();
        }
        Ok(())
    }
}
