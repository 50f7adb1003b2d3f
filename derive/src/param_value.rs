//! `#[derive(ParamValue)]`: parses and prints an enum's variants by their snake-case names.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "ParamValue is derived for enums only"));
    };
    let name = &input.ident;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let words: Vec<_> = variants.iter().map(|variant| snake_case(&variant.to_string())).collect();
    let expected = format!("one of {}", words.join(", "));
    Ok(quote! {
        impl ::hedgerow_core::params::ParamValue for #name {
            fn parse(text: &str) -> Option<Self> {
                match text {
                    #(#words => Some(Self::#variants),)*
                    _ => None,
                }
            }

            fn expected() -> String {
                #expected.to_owned()
            }

            fn show(&self) -> String {
                match self { #(Self::#variants => #words,)* }.to_owned()
            }
        }
    })
}

fn snake_case(camel_case: &str) -> String {
    let mut word = String::new();
    for letter in camel_case.chars() {
        if letter.is_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.extend(letter.to_lowercase());
    }
    word
}
