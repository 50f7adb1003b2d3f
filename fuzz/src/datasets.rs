//! The target for saved datasets: whatever loads must train or be refused, and save again.

use hedgerow::{Dataset, Params, Training, Warnings};

pub(crate) fn load(bytes: &[u8]) {
    let Ok(data) = Dataset::from_bytes(bytes) else { return };
    let saved = data.to_bytes().unwrap();
    assert_eq!(Dataset::from_bytes(&saved).unwrap().to_bytes().unwrap(), saved);
    let job = Training::new(&Params::new().set("nthread", 1), 1).warnings(Warnings::silent());
    if let Ok(trained) = job.run(&data) {
        trained.model.predict(&data).unwrap();
    }
}
