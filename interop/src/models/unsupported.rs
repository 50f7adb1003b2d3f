//! Recognises files that are often mistaken for loadable models, and explains how to get one that
//! loads.

use hedgerow_core::{Error, Model, Result};

const RESAVE: &str = "Load it in the Python environment that made it, and save the model alone: \
    get_booster().save_model(\"model.json\") for an XGBoost estimator, \
    booster_.save_model(\"model.txt\") for a LightGBM one, or save_model on a Booster";

pub(super) fn refuse(bytes: &[u8]) -> Option<Result<Model>> {
    let text = bytes.trim_ascii_start();
    let head: Vec<u8> = text.iter().copied().filter(|&byte| byte > b' ').take(16).collect();
    let problem = if is_pickle(bytes) {
        format!("it is a Python pickle, which can run any code and so is never opened. {RESAVE}")
    } else if is_compressed(bytes) {
        format!(
            "it is compressed. If it is an archive, unpack it. If it is from R's saveRDS, load it \
             in R and call xgb.save. If it is from joblib, it is a pickle, which can run any code \
             and so is never opened. {RESAVE}"
        )
    } else if [&b"RDX"[..], b"X\n\0\0\0"].iter().any(|magic| bytes.starts_with(magic)) {
        "it is an R object; load it in R, and save the model with xgb.save or lgb.save".to_owned()
    } else if [&b"booster[0]:"[..], b"[{\"nodeid\"", b"{\"name\":\"tree\""]
        .iter()
        .any(|start| head.starts_with(start))
    {
        "it is a dump, which is for reading and not for loading; save the model with save_model"
            .to_owned()
    } else if let [0x08, 3..=20, 0x12, ..] = bytes {
        "it is ONNX, which hedgerow writes but does not read; open the model that it was made from"
            .to_owned()
    } else {
        return None;
    };
    Some(Err(Error::model(problem)))
}

fn is_pickle(bytes: &[u8]) -> bool {
    // Pickle protocols 0 and 1 have no magic, and start with the module of the first class.
    let modules = [&b"ccopy_reg\n"[..], b"ccopyreg\n", b"cxgboost.", b"clightgbm.", b"csklearn."];
    matches!(bytes, [0x80, 2..=5, ..]) || modules.iter().any(|module| bytes.starts_with(module))
}

/// Whether the bytes are gzip, bzip2, xz, lzma, lz4, zstd, zip, zlib or joblib's old container.
fn is_compressed(bytes: &[u8]) -> bool {
    let magics = [
        &b"\x1f\x8b"[..],
        b"BZh",
        b"\xfd7zXZ",
        b"\x5d\0\0",
        b"\x04\x22\x4d\x18",
        b"\x28\xb5\x2f\xfd",
        b"PK\x03\x04",
        b"ZF0x",
    ];
    matches!(bytes, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..])
        || magics.iter().any(|magic| bytes.starts_with(magic))
}
