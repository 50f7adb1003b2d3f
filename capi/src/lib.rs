//! `libhedgerow_c`: XGBoost's C functions over hedgerow's [`Stepper`](hedgerow::Stepper) and
//! [`Model`](hedgerow::Model). It only translates.
//!
//! # Safety
//!
//! Every function has the one contract that `cbindgen.toml` puts at the top of the header: a pointer
//! is null or valid for what the function says of it, and a handle came from this library and has not
//! been freed. `pointers` and `array` are the only modules that read through them.

#![allow(non_snake_case, non_camel_case_types, unsafe_code, clippy::missing_safety_doc)]
// Each function's body rests on that one contract.
#![allow(unsafe_op_in_unsafe_fn)]
// cbindgen puts only what is `pub` in the header.
#![allow(unreachable_pub)]

mod array;
mod booster;
mod call;
mod describe;
mod fields;
mod library;
mod matrix;
mod pointers;
mod predict;
mod results;
mod saving;
mod training;

#[cfg(test)]
mod tests {
    #[test]
    fn the_header_is_up_to_date() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
        let builder =
            cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
        let (mut expected, path) = (Vec::new(), folder.join("include/hedgerow.h"));
        builder.generate().unwrap().write(&mut expected);
        if std::env::var_os("HEDGEROW_REWRITE_DOCS").is_some() {
            std::fs::write(&path, &expected).unwrap();
        }
        assert!(std::fs::read(path).unwrap() == expected, "run this with HEDGEROW_REWRITE_DOCS=1");
    }
}
