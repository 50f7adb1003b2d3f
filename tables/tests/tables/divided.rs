//! However a table's rows are divided among workers or batches, the result is that of reading them all.

use std::path::PathBuf;

use hedgerow_core::data::Schema;
use hedgerow_core::{Dataset, Result, Warnings, on_threads};
use hedgerow_tables::{Purpose, TableReader};

use crate::rows;

/// A reader, a header, and rows whose types can be inferred only from all of them together.
type Case = (TableReader, &'static str, &'static [&'static str]);

fn cases() -> Vec<Case> {
    let (y, new) = (|| TableReader::new().label("y"), TableReader::new);
    let timed = |value| new().time("t").event("e").event_value(value);
    vec![
        (y(), "y,code,soil", &["oak,1,", "7,b,None", "ash,c,clay", "yew,2.0,loam", "elm,d,"]),
        (y(), "y,soil,id", &["b,,1", "c,loam,2", "a,clay,3", "a,,5"]),
        (y(), "y;x;on", &["1;1.234;01/02/2024", "2;7;03/04/2024", "3;0,5;13/04/2024"]),
        (y(), "y,at,ok", &["0,2024-01-05,yes", "1,2024-01-06 12:30:01,yes", "1,,no"]),
        (y(), "y,price", &["0,$5.25", "1,$7", "1,€7"]),
        (y(), "y,x", &["0,1", "1,2", "0,oops", "1,3"]),
        (y(), "y,x", &["0,2024-13-45", "1,none", "0,2024-14-45"]),
        (y(), "y,x", &["0,01/02/2024", "1,03/04/2024"]),
        (y(), "y,x", &["0,1", ",a note", "1,2", "NA,3"]),
        (y(), "y,x", &["oak,NA", "None,EU", "ash,", ",AS"]),
        (y().categorical("x"), "y,x", &["0,10", "1,9", "0,100"]),
        (y(), "y,x", &["0,20180131", "1,20180131", "1,20180132"]),
        (y().weight("w").base_margin("m"), "y,w,m,x", &["0,1,0.5,1", "1,2,-1,2", "1,0,0,"]),
        (timed("dead"), "t,e,x", &["5,alive,1", "7,lost,2", "2,dead,4"]),
        (timed("gone"), "t,e,x", &["5,alive,1", "2,dead,4"]),
        (new().lower("a").upper("b"), "a,b,x", &[",2,1", "1,,2", "3,3,4"]),
        (new().categorical("4"), "", &["1:2 0:1", "0:1 4:2", "1:1 7:0.5", "0:3 1:nan"]),
        (new().absent_as_zero(true), "", &["1 0:1", "0 4:2", "1 2:nan"]),
        (new(), "", &["1 0:1", "0:2 4:2", "1 2:1"]),
    ]
}

/// Everything that a read produces.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    schema: Option<Schema>,
    rows: Vec<String>,
    groups: Vec<usize>,
    warnings: Vec<String>,
}

impl Outcome {
    fn of(reader: TableReader, (schema, paths): (Option<&Schema>, &[PathBuf])) -> Result<Self> {
        let (warnings, take) = Warnings::collected();
        let reader = reader.warnings(warnings);
        let data = match schema {
            Some(schema) => reader.read_for(Purpose::Evaluation, schema, paths)?,
            None => reader.read(paths)?,
        };
        let groups = data.targets().groups().into_iter().flatten().map(|rows| rows.len()).collect();
        Ok(Self {
            schema: Some(data.schema().clone()),
            rows: whole_rows(&data),
            groups,
            warnings: take(),
        })
    }
}

fn whole_rows(data: &Dataset<'_>) -> Vec<String> {
    let targets = data.targets();
    let row = |(row, cells)| {
        let weight = targets.weights().map(|weights| weights[row]);
        let margins = targets.base_margin().map(|margins| margins.view().row(row).to_vec());
        let bounds = targets.time_bounds().map(|bounds| bounds[row]);
        format!("{} {cells} {weight:?} {margins:?} {bounds:?}", targets.row_error(row, ""))
    };
    rows(data).into_iter().enumerate().map(row).collect()
}

/// Temporary files, which are deleted on drop.
struct Files {
    _folder: tempfile::TempDir,
    paths: Vec<PathBuf>,
}

impl Files {
    fn new(contents: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |(idx, bytes): (usize, _)| {
            let path = folder.path().join(idx.to_string());
            std::fs::write(&path, bytes).unwrap();
            path
        };
        Self { paths: contents.into_iter().enumerate().map(write).collect(), _folder: folder }
    }

    /// Every way to cut `rows` into three files.
    fn of_every_division(header: &str, rows: &[&str]) -> Vec<Self> {
        let text = |rows: &[&str]| [&[header], rows].concat().join("\n").trim_start().to_owned();
        let cuts = (0..=rows.len()).flat_map(|end| (0..=end).map(move |start| (start, end)));
        cuts.map(|(a, b)| Self::new([&rows[..a], &rows[a..b], &rows[b..]].map(text))).collect()
    }

    fn in_one_process(
        &self,
        reader: TableReader,
        schema: Option<&Schema>,
    ) -> Result<Outcome, String> {
        let is_filled = |path: &&PathBuf| path.is_file() && path.metadata().unwrap().len() > 0;
        let paths: Vec<_> = self.paths.iter().filter(is_filled).cloned().collect();
        Outcome::of(reader, (schema, &paths)).map_err(|error| error.to_string())
    }

    /// Reads with a worker for each file. Of the workers' errors, it prefers one that is not a
    /// report of another worker's.
    fn on_workers(&self, reader: &TableReader, schema: Option<&Schema>) -> Result<Outcome, String> {
        let shares = on_threads(self.paths.len(), |worker| {
            let own = &self.paths[worker.rank()..][..1];
            Outcome::of(reader.clone().cluster(worker), (schema, own))
        });
        let errors = shares.iter().filter_map(|share| Some(share.as_ref().err()?.to_string()));
        if let Some(error) = errors.max_by_key(|error| !error.starts_with("worker ")) {
            assert!(shares.iter().all(Result::is_err), "all fail with: {error}");
            return Err(error);
        }
        let append = |mut all: Outcome, share: Outcome| {
            assert_eq!((&all.schema, &all.warnings), (&share.schema, &share.warnings));
            all.rows.extend(share.rows);
            all.groups.extend(share.groups);
            all
        };
        Ok(shares.into_iter().flatten().reduce(append).unwrap())
    }

    #[track_caller]
    fn check(&self, reader: &TableReader, schema: Option<&Schema>) -> Result<Outcome, String> {
        let expected = self.in_one_process(reader.clone(), schema);
        assert_eq!(self.on_workers(reader, schema), expected);
        // A limit of one byte makes a batch of each row.
        let limited = reader.clone().memory_limit(1);
        assert_eq!(self.on_workers(&limited, schema), expected);
        assert_eq!(self.in_one_process(limited, schema), expected);
        expected
    }
}

#[test]
fn every_division_reads_as_the_whole() {
    let mut n_refused = 0;
    for (reader, header, rows) in cases() {
        let divisions = Files::of_every_division(header, rows);
        let is_refused = |files: &&Files| files.check(&reader, None).is_err();
        n_refused += usize::from(divisions.iter().filter(is_refused).count() > 0);
    }
    assert_eq!(n_refused, 6);
}

#[test]
fn a_models_categories_keep_their_codes() {
    let reader = TableReader::new().label("y");
    let trained = Files::new(["y,soil,x\nb,loam,\"0,5\"\nc,sand,1"]).check(&reader, None).unwrap();
    for files in Files::of_every_division("x,soil,y", &["1.234,peat,c", "2,sand,c", "3,clay,b"]) {
        let schema = files.check(&reader, trained.schema.as_ref()).unwrap().schema.unwrap();
        let names = ["loam", "sand", "clay", "peat"].map(String::from).to_vec();
        assert_eq!(schema.categories(0), Some(&hedgerow_core::data::Categories::Named(names)));
    }
}

#[test]
fn the_first_header_orders_the_columns() {
    let reader = TableReader::new().label("y");
    let files = Files::new(["", "", "b,y,a", "A,B,Y\n1,2,oak", "y,a,b\nash,3,4"]);
    std::fs::remove_file(&files.paths[0])
        .and_then(|()| std::fs::create_dir(&files.paths[0]))
        .unwrap();
    let schema = files.check(&reader, None).unwrap().schema.unwrap();
    assert_eq!(schema.feature_names().unwrap(), ["b", "a"]);

    for (contents, problem) in [
        (["y,a\n1,2", "y,b\n1,2"], "no match in the first file"),
        (["y,a\n1,2", "1 0:2"], "is LIBSVM"),
    ] {
        assert!(Files::new(contents).check(&reader, None).unwrap_err().contains(problem));
    }
    assert!(Files::new(["", ""]).on_workers(&reader, None).unwrap_err().contains("no worker has"));
}

#[test]
fn row_ids_are_judged_by_all_rows() {
    let reader = TableReader::new().label("y");
    let share = |ids: std::ops::Range<usize>| {
        ids.fold("y,n".to_owned(), |all, id| format!("{all}\n1,{}", 2 * id))
    };
    let warnings =
        |shares: [_; 2]| Files::new(shares.map(share)).check(&reader, None).unwrap().warnings;
    assert!(warnings([0..15, 15..30])[0].contains("rises with every row"));
    assert!(warnings([0..30, 0..30]).is_empty());
}

#[test]
fn a_query_must_be_with_one_worker() {
    let grouped = TableReader::new().label("y").group("q");
    for (reader, [first, same, other]) in [
        (grouped, ["y,q,x\n1,5,1\n0,7,2\n0,7,3", "y,q,x\n0,9,1\n1,7,3", "y,q,x\n0,9,1\n1,8,3"]),
        (
            TableReader::new(),
            [
                "1 qid:5 0:1\n0 qid:7 0:2\n0 qid:7 0:3",
                "\n0 qid:9 0:1\n1 qid:7 0:3",
                "0 qid:9 0:1\n1 qid:8 0:3",
            ],
        ),
    ] {
        assert_eq!(Files::new([first, other]).check(&reader, None).unwrap().groups, [1, 2, 1, 1]);
        let error = Files::new([first, same]).on_workers(&reader, None).unwrap_err();
        assert!(error.contains("1: line 3: its query \"7\" has rows with worker 0"), "{error}");
    }
}

#[test]
fn side_files_go_with_their_own_worker() {
    let files = Files::new(["1 0:1\n0 1:1", "", "1 2:1"]);
    for (idx, side, numbers) in [
        (0, "group", "2"),
        (2, "group", "1"),
        (0, "weight", "3"),
        (2, "weight", "4"),
        (0, "base_margin", "0.5 1.5"),
        (2, "base_margin", "-1"),
    ] {
        std::fs::write(files.paths[idx].with_extension(side), numbers).unwrap();
    }
    assert_eq!(files.check(&TableReader::new(), None).unwrap().groups, [2, 1]);
}

#[test]
fn a_query_may_run_through_batches_and_files() {
    let reader = TableReader::new().label("y").group("q").memory_limit(1);
    let read = |later| {
        Files::new(["y,q,x\n1,a,1\n0,b,2\n0,b,3", later]).in_one_process(reader.clone(), None)
    };
    assert_eq!(read("y,q,x\n1,b,4\n0,c,5").unwrap().groups, [1, 3, 1]);
    assert!(read("y,q,x\n1,b,4\n0,a,5").unwrap_err().contains("1: line 3: its query is apart"));
}

#[test]
fn each_file_may_end_in_its_own_totals() {
    let file = |total| format!("kind,y\noak,2\nash,2\nelm,3\nSumme,{total}\n");
    let outcome =
        Files::new([7, 8, 7].map(file)).check(&TableReader::new().label("y"), None).unwrap();
    assert_eq!((outcome.rows.len(), outcome.warnings.len()), (10, 2));
}

#[test]
fn identifiers_are_judged_by_all_rows() {
    let share = |ids: std::ops::Range<usize>| {
        ids.fold("id,x,y".to_owned(), |all, id| format!("{all}\nC-{id},1,0"))
    };
    let n_features = |shares: [_; 2]| {
        let outcome = Files::new(shares.map(share)).check(&TableReader::new().label("y"), None);
        outcome.unwrap().schema.unwrap().n_features()
    };
    assert_eq!([[0..15, 15..30], [0..30, 0..30]].map(n_features), [1, 2]);
}

#[test]
#[cfg(unix)]
fn a_pipe_is_read_twice_from_its_copy() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (pipe, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"y;x\n0;1.234\n1;0,5\n").unwrap();
    drop(writer);
    let (path, folder) = (format!("/dev/fd/{}", pipe.as_raw_fd()), tempfile::tempdir().unwrap());
    let reader = TableReader::new().label("y").memory_limit(1).page_folder(folder.path());
    let data = reader.read(&[path]).unwrap();
    assert_eq!(rows(&data), ["1234 -> 0", "0.5 -> 1"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
