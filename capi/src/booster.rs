//! A booster: its parameters and attributes, and its model or the session that trains one.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

use hedgerow::{Error, Model, Params, Result, Stepper, Training, UnknownParams};

use crate::call::{status, warnings};
use crate::matrix::{Contents, Matrix, Rows};
use crate::pointers::{BoosterHandle, DMatrixHandle, bst_ulong, handle, items, output, text};
use crate::results::Results;

pub(crate) struct Booster {
    state: RwLock<State>,
    pub(crate) results: Results,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) params: Vec<(String, String)>,
    pub(crate) attributes: BTreeMap<String, String>,
    /// Names that were set while the model was in training, or before.
    pub(crate) feature_names: Option<Vec<String>>,
    pub(crate) feature_types: Vec<String>,
    /// During a session, the model as of the latest round, once that has been asked for.
    pub(crate) model: Option<Arc<Model>>,
    pub(crate) session: Option<Session>,
    /// The data that gives a booster its shape until it has a model.
    cache: Option<Arc<Mutex<Contents>>>,
}

/// A model in training, and the matrices whose margins it keeps.
pub(crate) struct Session {
    pub(crate) stepper: Stepper<'static>,
    pub(crate) training_rows: Rows,
    watched: Vec<Watched>,
}

struct Watched {
    matrix: Weak<Mutex<Contents>>,
    rows: Rows,
    set_idx: usize,
}

impl Booster {
    pub(crate) unsafe fn of<'a>(pointer: BoosterHandle) -> Result<&'a Self> {
        handle(pointer, "the booster")
    }

    fn into_handle(state: State) -> BoosterHandle {
        Box::into_raw(Box::new(Self { state: state.into(), results: Results::default() })).cast()
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The model so far, which stays as it is whatever other threads then do.
    pub(crate) fn model(&self) -> Result<Arc<Model>> {
        let ready = self.read().model.clone();
        ready.map_or_else(|| self.write().model(), Ok)
    }

    /// The same with the attributes and names that were set, to be saved or shown.
    pub(crate) fn whole_model(&self) -> Result<Model> {
        let mut model = Model::clone(&*self.model()?);
        let (state, earlier) = (self.read(), model.attributes().clone());
        if state.feature_names.is_some() {
            model.rename_features(state.feature_names.clone())?;
        }
        for name in earlier.keys().chain(state.attributes.keys()) {
            model.set_attribute(name, state.attributes.get(name).map(String::as_str));
        }
        Ok(model)
    }
}

impl State {
    pub(crate) fn param(&self, names: &[&str]) -> Option<&str> {
        self.params.iter().rfind(|(name, _)| names.contains(&&**name)).map(|(_, value)| &**value)
    }

    pub(crate) fn n_threads(&self) -> usize {
        self.param(&["nthread", "n_jobs"]).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    fn model(&mut self) -> Result<Arc<Model>> {
        if let (None, Some(session)) = (&self.model, &self.session) {
            self.model = Some(session.stepper.model()?.into());
        }
        match (&self.model, &self.cache) {
            (Some(model), _) => Ok(Arc::clone(model)),
            (None, Some(cache)) => {
                let rows = hedgerow::threads::lock(cache).rows.clone();
                Ok(self.new_stepper(&rows, false)?.model()?.into())
            }
            (None, None) => Err(Error::model("this booster has no model; train it, or load one")),
        }
    }

    /// As in XGBoost, a model that never sees its objective's gradients starts from 0.5.
    fn new_stepper(&self, rows: &Rows, fits_intercept: bool) -> Result<Stepper<'static>> {
        let is_unfitted =
            self.model.is_none() && !fits_intercept && self.param(&["base_score"]).is_none();
        let start = is_unfitted.then(|| ("base_score".to_owned(), "0.5".to_owned()));
        let params: Params = start.into_iter().chain(self.params.clone()).collect();
        let training =
            Training::new(&params, 0).unknown_params(UnknownParams::Warn).warnings(warnings());
        let earlier = self.model.as_deref().cloned();
        earlier.into_iter().fold(training, Training::continue_from).step_by_step(rows)
    }

    /// The session that is to train one more round on `matrix`.
    pub(crate) fn train_on(
        &mut self,
        matrix: &Matrix,
        fits_intercept: bool,
    ) -> Result<&Stepper<'static>> {
        let rows = matrix.rows()?;
        let mut session = match self.session.take() {
            Some(session) => session,
            None => {
                let stepper = self.new_stepper(&rows, fits_intercept)?;
                Session { stepper, training_rows: Arc::clone(&rows), watched: Vec::new() }
            }
        };
        let outcome = session.follow(matrix, rows);
        (self.model, self.cache) = (None, None);
        let session = self.session.insert(session);
        outcome.map(|()| &session.stepper)
    }

    pub(crate) fn end_session(&mut self) -> Result<()> {
        if self.session.is_some() {
            self.model()?;
            self.session = None;
        }
        Ok(())
    }

    pub(crate) fn load(&mut self, model: Model) {
        let (params, attributes) = (std::mem::take(&mut self.params), model.attributes().clone());
        *self = Self { params, attributes, model: Some(model.into()), ..Self::default() };
    }

    fn set_param(&mut self, name: &str, value: &str) -> Result<()> {
        let is_general = hedgerow::general_params().iter().any(|doc| doc.name == name);
        match &self.session {
            Some(_) if is_general && !["seed", "nthread"].contains(&name) => self.end_session()?,
            Some(session) => session.stepper.change_params(&Params::new().set(name, value))?,
            None => {}
        }
        let spellings = hedgerow::param_spellings().into_iter().find(|all| all.contains(&name));
        let is_same = |own: &str| spellings.as_ref().map_or(own == name, |all| all.contains(&own));
        // Each metric is added to those before it.
        self.params
            .retain(|(own, earlier)| !is_same(own) || (name == "eval_metric" && earlier != value));
        self.params.push((name.to_owned(), value.to_owned()));
        Ok(())
    }
}

impl Session {
    fn follow(&mut self, matrix: &Matrix, rows: Rows) -> Result<()> {
        if !Arc::ptr_eq(&rows, &self.training_rows) {
            let set_idx = self.watch(matrix, "dtrain")?;
            self.stepper.train_on(set_idx)?;
            self.training_rows = rows;
        }
        Ok(())
    }

    /// The stepper's number for `matrix`, as it is now.
    pub(crate) fn watch(&mut self, matrix: &Matrix, name: &str) -> Result<usize> {
        for freed in self.watched.extract_if(.., |one| one.matrix.strong_count() == 0) {
            self.stepper.unwatch(freed.set_idx);
        }
        let (rows, matrix) = (matrix.rows()?, Arc::downgrade(&matrix.contents));
        let Some(known) = self.watched.iter_mut().find(|one| one.matrix.ptr_eq(&matrix)) else {
            let set_idx = self.stepper.watch(name, &rows)?;
            self.watched.push(Watched { matrix, rows, set_idx });
            return Ok(set_idx);
        };
        if !Arc::ptr_eq(&known.rows, &rows) {
            self.stepper.replace(known.set_idx, &rows)?;
            known.rows = rows;
        }
        Ok(known.set_idx)
    }

    /// Whether its margins of `matrix` are worth keeping: it is trained or evaluated on.
    pub(crate) fn knows(&self, matrix: &Matrix, rows: &Rows) -> bool {
        let is_watched = |one: &Watched| one.matrix.as_ptr() == Arc::as_ptr(&matrix.contents);
        Arc::ptr_eq(rows, &self.training_rows) || self.watched.iter().any(is_watched)
    }
}

/// Makes a booster. The first of `len` matrices, if there are any, gives its shape until it is trained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterCreate(
    dmats: *const DMatrixHandle,
    len: bst_ulong,
    out: *mut BoosterHandle,
) -> c_int {
    status(|| {
        let all = items(dmats, len, "dmats")?.iter().map(|&matrix| Matrix::of(matrix));
        let cache =
            all.collect::<Result<Vec<_>>>()?.first().map(|first| Arc::clone(&first.contents));
        output(out, "out")?.write(Booster::into_handle(State { cache, ..State::default() }));
        Ok(())
    })
}

/// Frees a booster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterFree(handle: BoosterHandle) -> c_int {
    status(|| Booster::of(handle).map(|_| drop(Box::from_raw(handle.cast::<Booster>()))))
}

/// Lets go of the data and the margins that training has kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterReset(handle: BoosterHandle) -> c_int {
    status(|| Booster::of(handle)?.write().end_session())
}

/// Sets a parameter for the rounds to come. Each `eval_metric` is added to the earlier ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetParam(
    handle: BoosterHandle,
    name: *const c_char,
    value: *const c_char,
) -> c_int {
    status(|| Booster::of(handle)?.write().set_param(text(name, "name")?, text(value, "value")?))
}

/// Makes a booster of some rounds. An `end_layer` of 0 is the end. It returns -2 for a round past that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSlice(
    handle: BoosterHandle,
    begin_layer: c_int,
    end_layer: c_int,
    step: c_int,
    out: *mut BoosterHandle,
) -> c_int {
    let mut is_past_end = false;
    let outcome = status(|| {
        let (booster, out) = (Booster::of(handle)?, output(out, "out")?);
        let count =
            |value| usize::try_from(value).map_err(|_| Error::data("a slice cannot be negative"));
        let model = booster.whole_model()?;
        let end = if end_layer == 0 { model.n_rounds() } else { count(end_layer)? };
        is_past_end = end > model.n_rounds();
        let mut state = State { params: booster.read().params.clone(), ..State::default() };
        state.load(model.slice(count(begin_layer)?..end, count(step)?)?);
        out.write(Booster::into_handle(state));
        Ok(())
    });
    if is_past_end { -2 } else { outcome }
}
