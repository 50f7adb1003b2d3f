//! A training job on one host: checking it, reading its rows, and starting this host's workers.

use std::path::PathBuf;
use std::thread;

use hedgerow::{Dataset, Warnings};
use serde::{Deserialize, Serialize};

use crate::channels::{self, Channel};
use crate::failure::{Failure, Outcome};
use crate::hosts::{Hosts, Seat, exchange};
use crate::hyper::Hyper;
use crate::layout::{Layout, make_folder};
use crate::stop::Stop;
use crate::{gpus, walk, worker};

/// What all of a host's workers share.
pub(crate) struct Job {
    pub(crate) hyper: Hyper,
    pub(crate) hosts: Hosts,
    pub(crate) model_folder: PathBuf,
    pub(crate) output_folder: PathBuf,
    pub(crate) checkpoint_folder: Option<PathBuf>,
    pub(crate) log_folder: Option<PathBuf>,
    pub(crate) stop: Stop,
    pub(crate) warnings: Warnings,
}

/// What one host tells the others.
#[derive(Serialize, Deserialize)]
struct Holding {
    /// In each channel, its own share.
    n_rows: Vec<usize>,
    n_workers: usize,
}

pub(crate) fn run(layout: &Layout, warnings: &Warnings) -> Outcome {
    let stop = Stop::listen()?;
    let hyper = Hyper::new(layout.hyperparameters()?, warnings)?;
    let channels = channels::check(&layout.channels()?, layout)?;
    match &channels[..] {
        [train, validation] => walk::warn_of_redundancy(train, validation, warnings),
        _ if hyper.patience.is_some() && hyper.folds.is_none() => {
            warnings.warn("early_stopping_rounds is unused, since there is no validation channel");
        }
        _ => {}
    }
    let hosts = Hosts::new(layout.resources()?)?;
    let n_workers = gpus::n_workers(&hyper, &channels, hosts.names.len(), warnings)?;
    let job = Job {
        hyper,
        hosts,
        model_folder: layout.model_folder(),
        output_folder: layout.output_folder(),
        checkpoint_folder: layout.checkpoint_folder()?,
        log_folder: layout.debug_folder()?,
        stop,
        warnings: warnings.clone(),
    };
    let folders = [&job.model_folder, &job.output_folder].into_iter().chain(&job.checkpoint_folder);
    folders.chain(&job.log_folder).try_for_each(|folder| make_folder(folder))?;

    let (tables, holdings) = job.read_together(&channels, n_workers)?;
    let hosts = || holdings.iter().enumerate().filter(|(_, its)| its.n_rows.iter().any(|&n| n > 0));
    let seats: Vec<Seat> =
        hosts().flat_map(|(idx, its)| (0..its.n_workers).map(move |own| (idx, own))).collect();
    let master_host = hosts().find(|(_, its)| its.n_rows[0] > 0).map_or(0, |(idx, _)| idx);
    if seats.iter().all(|seat| seat.0 != job.hosts.own_idx) {
        warnings.warn("this host has no data, so the others train without it");
        return Ok(());
    }
    job.run_workers(tables, &seats, (master_host, 0))
}

impl Job {
    /// This host's share of each channel, and what every host has. If one fails, all do, and alike.
    fn read_together(
        &self,
        channels: &[Channel],
        n_workers: usize,
    ) -> Outcome<(Vec<Dataset<'static>>, Vec<Holding>)> {
        // They meet first, since those that have met wait for a slow reader however long it takes.
        let (meeting, n_hosts) = (self.hosts.meet()?, self.hosts.names.len());
        let read = |channel: &Channel| match channel.read(&self.hyper, &self.warnings)? {
            all if channel.is_replicated && n_hosts > 1 => {
                Ok(all.share(self.hosts.own_idx, n_hosts)?)
            }
            own => Ok(own),
        };
        let tables: Outcome<Vec<_>> = channels.iter().map(read).collect();
        let holding = |tables: &Vec<_>| Holding {
            n_rows: tables.iter().map(Dataset::n_rows).collect(),
            n_workers,
        };
        let own = tables.as_ref().map(holding).map_err(Failure::clone);
        let holdings =
            exchange(meeting.as_deref(), own)?.into_iter().collect::<Outcome<Vec<_>>>()?;
        for (idx, Channel { name, path, .. }) in channels.iter().enumerate() {
            if holdings.iter().all(|its| its.n_rows.get(idx).is_none_or(|&n_rows| n_rows == 0)) {
                return Err(Failure::user(format!(
                    "channel {name} has no data, in {}",
                    path.display()
                )));
            }
        }
        Ok((tables?, holdings))
    }

    fn run_workers(&self, tables: Vec<Dataset<'static>>, seats: &[Seat], master: Seat) -> Outcome {
        let master_rank = seats.iter().position(|&seat| seat == master).unwrap_or(0);
        let ranks: Vec<usize> =
            (0..seats.len()).filter(|&rank| seats[rank].0 == self.hosts.own_idx).collect();
        if let [rank] = ranks[..] {
            return worker::run(self, tables, seats, [rank, master_rank]);
        }
        let share = |&rank: &usize| {
            tables.iter().map(|all| all.share(seats[rank].1, ranks.len())).collect()
        };
        let shares = ranks.iter().map(share).collect::<hedgerow::Result<Vec<Vec<_>>>>()?;
        drop(tables);
        let n_threads = match self.hyper.n_threads {
            0 => thread::available_parallelism().map_or(1, usize::from),
            n_threads => n_threads,
        };
        let work = |(&rank, tables)| {
            let run = || Ok(worker::run(self, tables, seats, [rank, master_rank]));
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
}
