//! One registry for each kind of plugin, filled at link time.

use hedgerow_support::closest_name;

use super::capabilities::Capabilities;
use crate::params::{ParamDoc, ParamReader};
use crate::{Error, Result};

/// A registry's entry. The `register_…!` macros make these.
pub struct Plugin<T: ?Sized> {
    name: &'static str,
    doc: &'static str,
    params: fn() -> Vec<ParamDoc>,
    capabilities: fn() -> Option<Capabilities>,
    create: fn(&ParamReader) -> Result<Box<T>>,
}

impl<T: ?Sized> Plugin<T> {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        doc: &'static str,
        params: fn() -> Vec<ParamDoc>,
        capabilities: fn() -> Option<Capabilities>,
        create: fn(&ParamReader) -> Result<Box<T>>,
    ) -> Self {
        Self { name, doc, params, capabilities, create }
    }

    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    pub(super) fn capabilities(&self) -> Option<Capabilities> {
        (self.capabilities)()
    }

    /// Makes the plugin, with its parameters read from `params`.
    pub fn create(&self, params: &ParamReader) -> Result<Box<T>> {
        (self.create)(params)
    }
}

/// A trait object that has a registry.
pub trait Kind: 'static {
    /// What one such plugin is called: "objective".
    const NAME: &'static str;
    /// The parameter that chooses one.
    const PARAM: &'static str;

    /// Every plugin of this kind in the build, in no particular order.
    fn plugins() -> impl Iterator<Item = &'static Plugin<Self>>;
}

/// Gives a plugin trait its registry, its name in messages, and the parameter that chooses one.
macro_rules! declare_kind {
    ($trait:ident, $name:literal, $param:literal) => {
        const _: () = {
            use $crate::plugin::registry::{Kind, Plugin};

            inventory::collect!(Plugin<dyn $trait>);

            impl Kind for dyn $trait {
                const NAME: &'static str = $name;
                const PARAM: &'static str = $param;

                fn plugins() -> impl Iterator<Item = &'static Plugin<Self>> {
                    inventory::iter::<Plugin<Self>>.into_iter()
                }
            }
        };
    };
}

pub(super) use declare_kind;

/// The help for one plugin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PluginDoc {
    /// The kind of plugin: "objective", "metric" and so on.
    pub kind: &'static str,
    /// The parameter that chooses a plugin of that kind.
    pub chosen_by: &'static str,
    /// The name that the plugin is registered under.
    pub name: &'static str,
    /// What the plugin does, from its doc comment.
    pub doc: &'static str,
    /// The parameters that the plugin reads.
    pub params: Vec<ParamDoc>,
    /// What the plugin supports with its default parameters. Objectives and metrics have `None`,
    /// since they work in every job.
    pub capabilities: Option<Capabilities>,
}

/// The help for every plugin of kind `T`, by name.
pub(super) fn docs<T: Kind + ?Sized>() -> Vec<PluginDoc> {
    let describe = |plugin: &Plugin<T>| PluginDoc {
        kind: T::NAME,
        chosen_by: T::PARAM,
        name: plugin.name,
        doc: plugin.doc,
        params: (plugin.params)(),
        capabilities: plugin.capabilities(),
    };
    let mut docs: Vec<_> = T::plugins().map(describe).collect();
    docs.sort_by_key(|doc| doc.name);
    docs
}

/// The plugin of this name. If there is none, the error suggests the closest name.
pub fn find<T: Kind + ?Sized>(name: &str) -> Result<&'static Plugin<T>> {
    let mut matches = T::plugins().filter(|plugin| plugin.name == name);
    match (matches.next(), matches.next()) {
        (Some(plugin), None) => Ok(plugin),
        (Some(_), Some(_)) => {
            Err(Error::param(T::PARAM, format!("two crates register the {} {name:?}", T::NAME)))
        }
        (None, _) => {
            Err(not_found(T::PARAM, T::NAME, name, T::plugins().map(|plugin| plugin.name)))
        }
    }
}

/// Makes the plugin of this name, with its parameters read from `params`.
pub fn create<T: Kind + ?Sized>(name: &str, params: &ParamReader) -> Result<Box<T>> {
    find::<T>(name)?.create(params)
}

/// A Cargo feature that is off, and the kinds of plugin that it would have brought.
///
/// The facade crate submits these, so that an error about a missing plugin can name the feature.
#[doc(hidden)]
pub struct DisabledFeature(pub &'static str, pub &'static [&'static str]);

inventory::collect!(DisabledFeature);

impl DisabledFeature {
    pub(crate) fn advice(kind: &str) -> Option<String> {
        let Self(feature, _) =
            inventory::iter::<Self>.into_iter().find(|off| off.1.contains(&kind))?;
        Some(format!("the built-in ones need the Cargo feature `{feature}`"))
    }
}

/// The error for a `name` that is not among the `known` ones.
pub(super) fn not_found<'a>(
    param: &str,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let mut known: Vec<_> = known.collect();
    known.sort_unstable();
    let advice = match (DisabledFeature::advice(kind), closest_name(name, known.iter().copied())) {
        (Some(advice), _) => advice,
        (None, Some(closest)) => format!("the closest is {closest:?}"),
        (None, None) if known.is_empty() => "it has none at all".to_owned(),
        (None, None) => format!("it has {}", known.join(", ")),
    };
    Error::param(param, format!("no {kind} {name:?} in this build; {advice}"))
}

/// What the `register_…!` macros share.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($kind:ident, $name:literal, $params:ty, $capabilities:expr, $create:expr) => {
        $crate::__private::inventory::submit! {
            $crate::plugin::Plugin::<dyn $crate::plugin::$kind>::new(
                $name,
                <$params as $crate::params::ParamSet>::DOC,
                <$params as $crate::params::ParamSet>::docs,
                || $capabilities,
                $create,
            )
        }
    };
    ($kind:ident, $name:literal, $type:ty) => {
        $crate::__register!($kind, $name, $type, None, |params| {
            Ok(Box::new(params.read::<$type>()?))
        });
    };
}
