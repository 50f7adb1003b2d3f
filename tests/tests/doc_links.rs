//! Every relative link in the Markdown pages leads to a file, and to a heading if it names one.

use std::fs;
use std::path::{Path, PathBuf};

/// Cargo runs tests in their package's folder.
const ROOT: &str = "..";

fn pages_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The lines of a page that are outside its fenced blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence
    })
}

/// The target of each `[text](target)` that is not code and not a URL.
fn relative_links(page: &str) -> Vec<String> {
    let text = prose(page).collect::<Vec<_>>().join("\n");
    let outside_code: String = text.split('`').step_by(2).collect();
    let targets = outside_code.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
}

/// The anchor that GitHub gives each heading: lower case, with hyphens for spaces and no other
/// punctuation.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    prose(page).filter(|line| line.starts_with('#')).map(|heading| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
    })
}

fn resolves(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').map_or((link, None), |(a, b)| (a, Some(b)));
    let target = if path.is_empty() { page.to_owned() } else { page.parent().unwrap().join(path) };
    let Some(anchor) = anchor else { return target.exists() };
    fs::read_to_string(target).is_ok_and(|text| anchors(&text).any(|found| found == anchor))
}

#[test]
fn every_relative_link_resolves() {
    let (mut n_links, mut broken) = (0, Vec::new());
    for page in [".", "docs", "examples"].into_iter().flat_map(pages_in) {
        for link in relative_links(&fs::read_to_string(&page).unwrap()) {
            n_links += 1;
            if !resolves(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(n_links > 100, "only {n_links} links were found");
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page_of_the_manual() {
    let links = relative_links(&fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap());
    for page in pages_in("docs") {
        let link = format!("docs/{}", page.file_name().unwrap().display());
        assert!(links.contains(&link), "README.md has no link to {link}");
    }
}

#[test]
fn code_is_skipped_and_a_wrong_file_or_anchor_is_caught() {
    let page = "[`a`](a.md) `[b](b.md)` [c](https://c.org)\n```\n[d](d.md)\n```\n![e](e.svg#f)";
    assert_eq!(relative_links(page), ["a.md", "e.svg#f"]);
    let readme = Path::new(ROOT).join("README.md");
    let links = ["#limits", "LICENSE", "#limit", "docs/absent.md", "docs/guide.md#limits"];
    assert_eq!(links.map(|link| resolves(&readme, link)), [true, true, false, false, false]);
}
