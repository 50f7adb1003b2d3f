//! Tables that are folders of parts.

use hedgerow_core::Warnings;
use hedgerow_tables::files_read;

use super::compression::gzip;
use super::{assert_path_reads_as, both_ways, folder, reader};
use crate::read;

#[test]
fn parts_come_in_natural_order_without_metadata_files() {
    let parts = folder(&[
        ("part-10.csv", b"x,y\n3,1\n".to_vec()),
        ("part-2.csv.gz", gzip(b"y,x\n0,2\n")),
        ("part-3.csv", b"y,x\n".to_vec()),
        ("part-4.csv", Vec::new()),
        ("part-5.csv.gz", gzip(b"")),
        ("early/part-99.csv", b"y,x\n1,1\n".to_vec()),
        ("_SUCCESS", b"done".to_vec()),
        ("_temporary/0/part-1.csv", b"y,x\n9,9\n".to_vec()),
        (".part-2.csv.crc", b"crc\0".to_vec()),
        ("part-10.csv.crc", b"crc\0".to_vec()),
    ]);
    let clean = read(&reader(), "y,x\n1,1\n0,2\n1,3\n").unwrap();
    assert_path_reads_as(&reader(), parts.path(), &clean);
    assert_eq!(files_read(parts.path()).unwrap().len(), 4);
}

#[test]
fn a_folder_that_is_no_table_is_refused() {
    let like = read(&reader(), "y,x\n1,1\n").unwrap();
    for (files, problem) in [
        (&[("_SUCCESS", "")][..], "no file to read"),
        (&[("a", "y,x\n1,2\n"), ("b", "1 0:1\n")], "cannot be one table"),
        (&[("a", "y,x\n1,2\n"), ("b", "y,x\n1,2\n1,oops\n")], "b: line 3"),
    ] {
        let message = both_ways(&reader(), like.schema(), folder(files).path()).unwrap_err();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn a_delta_lake_table_has_only_the_rows_of_its_latest_version() {
    let table = |version: usize, commit: &str| {
        folder(&[
            ("old", "y,x\n9,9\n"),
            ("a b", "y,x\n1,2\n"),
            ("new", "y,x\n0,3\n"),
            ("uncommitted", "y,x\n9,9\n"),
            (
                "_delta_log/00000000000000000000.json",
                r#"{"add":{"path":"old"}} {"add":{"path":"a%20b"}}"#,
            ),
            (&format!("_delta_log/{version:020}.json"), commit),
        ])
    };
    let (commit, clean) =
        (r#"{"add":{"path":"new"}} {"remove":{"path":"old"}}"#, "y,x\n1,2\n0,3\n");
    assert_path_reads_as(&reader(), table(1, commit).path(), &read(&reader(), clean).unwrap());
    for (version, commit, problem) in [
        (2, commit, "every commit"),
        (1, r#"{"add":{"path":"old","deletionVector":{}}}"#, "deletion vectors"),
        (1, r#"{"add":{"path":"gone"}}"#, "lacks its file"),
    ] {
        let message = reader().read(&[table(version, commit).path()]).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn a_key_that_is_not_read_draws_a_warning() {
    let (warnings, take) = Warnings::collected();
    let parts = folder(&[("year=2024/a.csv", "y,x\n1,2\n"), ("year=2025/a.csv", "y,x\n0,3\n")]);
    assert_eq!(reader().warnings(warnings).read(&[parts.path()]).unwrap().n_rows(), 2);
    assert!(matches!(&take()[..], [only] if only.contains("year=") && only.contains("not read")));
}

#[cfg(all(feature = "arrow", feature = "parquet"))]
#[test]
fn keys_become_columns_of_parquet_and_arrow() {
    let parts = folder(&[
        ("year=9/wood=north%2Feast/0", &include_bytes!("../../data/types.parquet")[..]),
        (
            "year=10/wood=__HIVE_DEFAULT_PARTITION__/int8=5/0",
            include_bytes!("../../data/types.arrow"),
        ),
    ]);
    let reader = reader().label("label").ignore("list");
    let data = reader.read(&[parts.path()]).unwrap();
    assert_eq!(data.schema().feature_names().unwrap()[10..], ["digits", "year", "wood"]);
    let rows = crate::rows(&data);
    assert!(rows[1].ends_with("_ 9 'north/east' -> 1"), "{rows:?}");
    assert!(rows[2].starts_with("1 -8 ") && rows[2].ends_with(" 7 10 _ -> 0"), "{rows:?}");
    assert_path_reads_as(&reader, parts.path(), &data);
}
