//! The derive macros behind `hedgerow_core::params`. Use them from there.

mod param_set;
mod param_value;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Declares a struct's fields as parameters. See the `ParamSet` trait for the attributes.
#[proc_macro_derive(ParamSet, attributes(param))]
pub fn derive_param_set(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    param_set::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets an enum be a parameter's type. Each variant is spelled in snake case.
#[proc_macro_derive(ParamValue)]
pub fn derive_param_value(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    param_value::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
