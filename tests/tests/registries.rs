//! The plugins of a default build. Nothing but linking puts them there, so nothing else checks it.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow::{all_plugins, general_params};

#[test]
fn every_kind_of_plugin_is_linked() {
    let kinds: BTreeSet<_> = all_plugins().iter().map(|plugin| plugin.kind).collect();
    for kind in
        ["objective", "metric", "booster", "tree updater", "linear updater", "histogram backend"]
    {
        assert!(kinds.contains(kind), "no {kind}");
    }
}

#[test]
fn no_name_is_registered_twice() {
    let mut seen = BTreeSet::new();
    for plugin in all_plugins() {
        assert!(seen.insert((plugin.kind, plugin.name)), "{} {}", plugin.kind, plugin.name);
    }
}

#[test]
fn every_plugin_says_what_it_does() {
    for plugin in all_plugins() {
        assert!(plugin.doc.ends_with('.'), "{}: {:?}", plugin.name, plugin.doc);
    }
}

#[test]
fn a_spelling_stands_for_one_parameter() {
    let mut names = BTreeMap::new();
    for param in all_plugins().into_iter().flat_map(|plugin| plugin.params).chain(general_params())
    {
        for spelling in param.spellings() {
            assert_eq!(*names.entry(spelling).or_insert(param.name), param.name, "{spelling}");
        }
    }
}
