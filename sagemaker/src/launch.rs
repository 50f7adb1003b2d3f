//! A training job on one host: checking it, reading its rows, and starting this host's workers.

use std::thread;

use hedgerow::{Dataset, Warnings, files};
use serde::{Deserialize, Serialize};

use crate::channels::{self, Channel, no_rows};
use crate::failure::{Failure, Outcome};
use crate::hosts::{Hosts, WorkerSlot};
use crate::hyper::Hyperparameters;
use crate::job::SageMakerJob;
use crate::layout::{Layout, make_folder};
use crate::model_folder::ModelFolder;
use crate::sigterm::Sigterm;
use crate::worker::Worker;
use crate::{fit, gpus, kfold, walk};

/// What one host has, which it sends to the others.
#[derive(Serialize, Deserialize)]
struct HostData {
    /// The rows of its share of each channel.
    n_rows: Vec<usize>,
    n_workers: usize,
}

pub(crate) fn run(layout: &Layout, warnings: &Warnings) -> Outcome {
    let sigterm = Sigterm::listen()?;
    let hyper = Hyperparameters::new(layout.hyperparameters()?, warnings)?;
    let channels = channels::check(&layout.channels()?, layout)?;
    match &channels[..] {
        [train, validation] => {
            walk::warn_of_redundancy([train, validation].map(|one| &*one.path), warnings)
        }
        _ if hyper.folds.is_some() => {}
        _ => {
            let reason = "since there is no validation channel";
            if hyper.patience.is_some() {
                warnings.warn(format!("early_stopping_rounds is unused, {reason}"));
            }
            if hyper.is_tuned_on_validation {
                warnings.warn(format!("the tuning metric is not printed, {reason}"));
            }
        }
    }
    let hosts = Hosts::new(layout.resources()?)?;
    let n_workers = gpus::n_workers(&hyper, &channels, hosts.names.len(), warnings)?;
    make_folder(&layout.model_folder())?;
    let job = SageMakerJob {
        hyper,
        hosts,
        model_folder: ModelFolder::new(layout.model_folder())?,
        output_folder: layout.output_folder(),
        checkpoint_folder: layout.checkpoint_folder()?,
        log_folder: layout.debug_folder()?,
        sigterm,
        warnings: warnings.clone(),
    };
    let mut folders =
        [&job.output_folder].into_iter().chain(&job.checkpoint_folder).chain(&job.log_folder);
    folders.try_for_each(|folder| make_folder(folder))?;
    if job.hyper.folds.is_some() {
        files::check_writable(&job.output_folder.join(kfold::PREDICTIONS))?;
    }

    let (tables, all_hosts) = job.read_together(&channels, n_workers)?;
    let hosts =
        || all_hosts.iter().enumerate().filter(|(_, its)| its.n_rows.iter().any(|&n| n > 0));
    let slots: Vec<WorkerSlot> =
        hosts().flat_map(|(idx, its)| (0..its.n_workers).map(move |own| (idx, own))).collect();
    let master_host = hosts().find(|(_, its)| its.n_rows[0] > 0).map_or(0, |(idx, _)| idx);
    if slots.iter().all(|slot| slot.0 != job.hosts.own_idx) {
        warnings.warn("this host has no data, so the others train without it");
        return Ok(());
    }
    job.run_workers(tables, &slots, (master_host, 0))
}

impl SageMakerJob {
    /// This host's share of each channel, and what every host has. If one fails, all do, and alike.
    fn read_together(
        &self,
        channels: &[Channel],
        n_workers: usize,
    ) -> Outcome<(Vec<Dataset<'static>>, Vec<HostData>)> {
        // Hosts connect first, since a connected host waits for a slow reader without any timeout.
        let (collective, n_hosts) = (self.hosts.connect_hosts()?, self.hosts.names.len());
        let read = |channel: &Channel| match channel.read(&self.hyper, &self.warnings)? {
            all if channel.is_replicated && n_hosts > 1 => {
                Ok(all.share(self.hosts.own_idx, n_hosts)?)
            }
            own => Ok(own),
        };
        let tables: Outcome<Vec<_>> = channels.iter().map(read).collect();
        let describe = |tables: &Vec<_>| HostData {
            n_rows: tables.iter().map(Dataset::n_rows).collect(),
            n_workers,
        };
        let own = tables.as_ref().map(describe).map_err(Failure::clone);
        let all_hosts = collective.exchange(own)?.into_iter().collect::<Outcome<Vec<_>>>()?;
        for (idx, Channel { name, path, .. }) in channels.iter().enumerate() {
            if all_hosts.iter().all(|its| its.n_rows.get(idx).is_none_or(|&n_rows| n_rows == 0)) {
                return Err(Failure::user(format!(
                    "channel {name} has no data, in {}",
                    path.display()
                )));
            }
        }
        Ok((tables?, all_hosts))
    }

    fn run_workers(
        &self,
        tables: Vec<Dataset<'static>>,
        slots: &[WorkerSlot],
        master: WorkerSlot,
    ) -> Outcome {
        let master_rank = slots.iter().position(|&slot| slot == master).unwrap_or(0);
        let ranks: Vec<usize> =
            (0..slots.len()).filter(|&rank| slots[rank].0 == self.hosts.own_idx).collect();
        if let [rank] = ranks[..] {
            return self.run_worker(tables, slots, [rank, master_rank]);
        }
        let share = |&rank: &usize| {
            tables.iter().map(|all| all.share(slots[rank].1, ranks.len())).collect()
        };
        let shares = ranks.iter().map(share).collect::<hedgerow::Result<Vec<Vec<_>>>>()?;
        drop(tables);
        let n_threads = match self.hyper.n_threads {
            0 => thread::available_parallelism().map_or(1, usize::from),
            n_threads => n_threads,
        };
        let work = |(&rank, tables)| {
            let run = || Ok(self.run_worker(tables, slots, [rank, master_rank]));
            hedgerow::threads::install_apart(n_threads.div_ceil(ranks.len()), run)?
        };
        thread::scope(|scope| {
            let workers: Vec<_> =
                ranks.iter().zip(shares).map(|its| scope.spawn(move || work(its))).collect();
            let ended = workers.into_iter().map(|worker| worker.join());
            ended
                .collect::<Vec<_>>()
                .into_iter()
                .try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// `tables` has this worker's share of each channel.
    fn run_worker(
        &self,
        tables: Vec<Dataset<'static>>,
        slots: &[WorkerSlot],
        [rank, master_rank]: [usize; 2],
    ) -> Outcome {
        let mut params = self.hyper.params.clone();
        if self.hyper.uses_every_gpu {
            params.push("device", format!("gpu:{}", slots[rank].1));
        }
        let collective = self.hosts.connect_workers(slots, rank)?;
        let worker = Worker { job: self, params, collective, master_rank };
        train_and_finish(&worker, tables).inspect_err(|failure| worker.collective.abort(failure))
    }
}

fn train_and_finish(worker: &Worker<'_>, tables: Vec<Dataset<'static>>) -> Outcome {
    let (job, mut tables) = (worker.job, tables.into_iter());
    let (train, validation) = (tables.next().map_or_else(no_rows, Ok)?, tables.next());
    if let Some(folds) = job.hyper.folds {
        kfold::run(worker, [train, validation.map_or_else(no_rows, Ok)?], folds)?;
    } else {
        let join = |data: Dataset<'static>| data.join(worker.collective.clone());
        let (train, validation) = (join(train)?, validation.map(join).transpose()?);
        fit::fit(worker, fit::training(worker), &train, validation.as_ref(), None)?;
    }
    // This exchange also keeps every worker waiting until the master has saved.
    let is_stopped = worker.is_stopping()?;
    if worker.is_master() {
        if is_stopped {
            job.warnings.warn("SIGTERM stopped training, and the model so far is saved");
        }
        job.model_folder.close(!is_stopped, &job.warnings);
    }
    Ok(())
}
