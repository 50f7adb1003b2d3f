//! Stands in for `rayon-core`. It claims to have many threads, so that work is cut as it would be for
//! them, but runs each task in turn and notes which had to wait for which (He, Leiserson and
//! Leiserson, 2010).

mod pool;
pub mod trace;

use std::sync::Mutex;

pub use pool::*;
pub use scope as in_place_scope;
use trace::Seconds;

/// Tells a task whether another thread has taken it.
pub struct FnContext(bool);

impl FnContext {
    pub fn migrated(&self) -> bool {
        self.0
    }
}

pub fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    join_context(|_| first(), |_| second())
}

/// Runs both tasks as if from the same moment, and goes on from the end of the longer.
pub fn join_context<A, B>(
    first: impl FnOnce(FnContext) -> A,
    second: impl FnOnce(FnContext) -> B,
) -> (A, B) {
    let fork = trace::chain();
    let first = first(FnContext(false));
    let first_chain = trace::replace_chain(fork);
    let second = second(FnContext(true));
    trace::wait_for(first_chain);
    (first, second)
}

type Task<'scope> = Box<dyn FnOnce(&Scope<'scope>) + Send + 'scope>;

/// The tasks yet to run, each with the chain that led to it.
pub struct Scope<'scope>(Mutex<Vec<(Seconds, Task<'scope>)>>);

impl<'scope> Scope<'scope> {
    pub fn spawn(&self, task: impl FnOnce(&Self) + Send + 'scope) {
        self.0.lock().expect("no task has panicked").push((trace::chain(), Box::new(task)));
    }
}

pub fn scope<'scope, T>(body: impl FnOnce(&Scope<'scope>) -> T) -> T {
    let scope = Scope(Mutex::default());
    let result = body(&scope);
    let next = || scope.0.lock().expect("no task has panicked").pop();
    while let Some((fork, task)) = next() {
        let longest = trace::replace_chain(fork);
        task(&scope);
        trace::wait_for(longest);
    }
    result
}

/// rayon only re-exports these, and hedgerow uses none of them.
macro_rules! unused {
    ($($name:ident)*) => {$(
        #[allow(non_camel_case_types)]
        pub enum $name {}
    )*};
}

unused!(BroadcastContext ScopeFifo ThreadBuilder Yield);
unused!(broadcast spawn_broadcast in_place_scope_fifo scope_fifo);
unused!(max_num_threads spawn spawn_fifo yield_local yield_now);
