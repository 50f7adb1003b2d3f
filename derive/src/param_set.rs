//! `#[derive(ParamSet)]`: defaults, parsing, range checks and help from one declaration.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Field, Lit, LitStr, Meta, Result};

/// What one field adds to each generated method.
#[derive(Default)]
struct FieldCode {
    default: TokenStream,
    describe: TokenStream,
    apply: TokenStream,
    check: TokenStream,
}

/// The contents of a field's `#[param(..)]`.
#[derive(Default)]
struct FieldOptions {
    skip: bool,
    flatten: bool,
    incidental: bool,
    name: Option<String>,
    value_name: Option<LitStr>,
    default: Option<Expr>,
    aliases: Vec<LitStr>,
    bounds: Vec<TokenStream>,
}

pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "ParamSet is derived for structs only"));
    };
    let fields = data.fields.iter().map(field_code).collect::<Result<Vec<_>>>()?;
    let defaults = fields.iter().map(|field| &field.default);
    let describes = fields.iter().map(|field| &field.describe);
    let applies = fields.iter().map(|field| &field.apply);
    let checks = fields.iter().map(|field| &field.check);
    let (name, doc) = (&input.ident, doc_text(&input.attrs));
    Ok(quote! {
        #[automatically_derived]
        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#defaults,)* }
            }
        }

        #[automatically_derived]
        #[allow(unused_variables)]
        impl ::hedgerow_core::params::ParamSet for #name {
            const DOC: &'static str = #doc;

            fn describe(&self, docs: &mut Vec<::hedgerow_core::params::ParamDoc>) {
                #(#describes)*
            }

            fn apply(
                &mut self,
                reader: &::hedgerow_core::params::ParamReader,
            ) -> ::hedgerow_core::Result<()> {
                #(#applies)*
                Ok(())
            }

            fn check(&self) -> ::hedgerow_core::Result<()> {
                #(#checks)*
                Ok(())
            }
        }
    })
}

fn field_code(field: &Field) -> Result<FieldCode> {
    let Some(ident) = &field.ident else {
        return Err(Error::new_spanned(field, "a parameter needs a named field"));
    };
    let options = field_options(field)?;
    let default = match &options.default {
        Some(Expr::Lit(text)) if matches!(text.lit, Lit::Str(_)) => quote!(#ident: #text.into()),
        Some(value) => quote!(#ident: #value),
        None => quote!(#ident: ::core::default::Default::default()),
    };
    let params = quote!(::hedgerow_core::params);
    if options.skip {
        return Ok(FieldCode { default, ..FieldCode::default() });
    }
    if options.flatten {
        return Ok(FieldCode {
            default,
            describe: quote!(#params::ParamSet::describe(&self.#ident, docs);),
            apply: quote!(#params::ParamSet::apply(&mut self.#ident, reader)?;),
            check: quote!(#params::ParamSet::check(&self.#ident)?;),
        });
    }
    let doc = doc_text(&field.attrs);
    if doc.is_empty() {
        return Err(Error::new_spanned(ident, "a parameter needs a doc comment: it is its help"));
    }
    let name = options.name.unwrap_or_else(|| ident.unraw().to_string());
    let (aliases, bounds) = (&options.aliases, &options.bounds);
    let incidental = options.incidental.then(|| quote!(.incidental()));
    let value_name = options.value_name.map(|name| quote!(.value_name(#name)));
    let declaration = quote!(
        #params::Declaration::new(#name, &[#(#aliases),*], #doc) #(#bounds)* #incidental #value_name
    );
    Ok(FieldCode {
        default,
        describe: quote!(docs.push(#declaration.describe(&self.#ident));),
        apply: quote!(#declaration.apply(&mut self.#ident, reader)?;),
        check: quote!(#declaration.check(&self.#ident)?;),
    })
}

fn field_options(field: &Field) -> Result<FieldOptions> {
    let mut options = FieldOptions::default();
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("param")) {
        attribute.parse_nested_meta(|meta| {
            let key = meta.path.require_ident()?.clone();
            match key.to_string().as_str() {
                "skip" => options.skip = true,
                "flatten" => options.flatten = true,
                "incidental" => options.incidental = true,
                "name" => options.name = Some(meta.value()?.parse::<LitStr>()?.value()),
                "value_name" => options.value_name = Some(meta.value()?.parse()?),
                "default" => options.default = Some(meta.value()?.parse()?),
                "alias" => options.aliases.push(meta.value()?.parse()?),
                "min" | "max" | "above" | "below" => {
                    let bound: Expr = meta.value()?.parse()?;
                    options.bounds.push(quote!(.#key((#bound) as f64)));
                }
                _ => {
                    return Err(meta.error(
                        "expected default, min, max, above, below, name, alias, value_name, \
                         incidental, flatten or skip",
                    ));
                }
            }
            Ok(())
        })?;
    }
    Ok(options)
}

/// The first paragraph of a doc comment, on one line. Later ones are for Rust readers only.
fn doc_text(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    let paragraph = lines.map(|line| line.trim().to_owned()).take_while(|line| !line.is_empty());
    paragraph.collect::<Vec<_>>().join(" ")
}
