//! `hedgerow run`.

use crate::{Scratch, assert_has};

const CONFIG: &str = "\
# Every form of line.\r
booster = gbtree
objective=binary:logistic # a comment\r'eta' = \"1.0\"
\tbst:max_depth = 2
use_buffer = 0
dsplit = row

num_round = 4
data = \"train.txt?format=libsvm\"
eval[my test] = test.txt
test:data = test.txt?format=libsvm
model_in = NULL
";

/// Rows of a label and three features.
fn rows(n_rows: usize) -> impl Iterator<Item = [usize; 4]> {
    (0..n_rows).map(|row| [usize::from(row % 7 + row % 3 > 4), row % 7, row % 3, row % 5])
}

fn libsvm(n_rows: usize, first: usize) -> String {
    let line =
        |[y, a, b, c]: [_; 4]| format!("{y} {first}:{a} {}:{b} {}:{c}\n", first + 1, first + 2);
    rows(n_rows).map(line).collect()
}

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.conf", CONFIG.replace("eval[my test]", "\"eval[my test]\""));
    scratch.write("train.txt", libsvm(100, 0));
    scratch.write("test.txt", libsvm(20, 0));
    scratch
}

#[test]
fn training_logs_each_round_and_saves_what_train_would() {
    let scratch = scratch();
    let more = "eval_train=1 eval_metric=error eval_metric=auc save_period=2 model_dir=models";
    let log = scratch.succeed(&format!("run a.conf {more} model_out=last.json")).stderr;
    let lines: Vec<_> = log.lines().filter(|line| line.starts_with('[')).collect();
    assert_eq!(lines.len(), 4);
    let names: Vec<_> = lines[3].split('\t').map(|part| part.split(':').next().unwrap()).collect();
    assert_eq!(names, ["[3]", "my test-error", "my test-auc", "train-error", "train-auc"]);
    assert_has(&log, &["dsplit: unused", "use_buffer: unused", "train-auc:0.9"]);

    scratch.succeed("run a.conf model_in=models/0002.ubj num_round=2");
    for (n_rounds, saved) in
        [(2, "models/0002.ubj"), (4, "models/0004.ubj"), (4, "last.json"), (4, "0002.ubj")]
    {
        let own = format!("own.{}", saved.split_once('.').unwrap().1);
        let params = "objective=binary:logistic eta=1 max_depth=2";
        scratch.succeed(&format!("train train.txt --rounds {n_rounds} -o {own} {params}"));
        assert!(scratch.read(saved) == scratch.read(&own), "{saved}");
    }
}

#[test]
fn pred_writes_a_value_a_line_and_dump_follows_the_feature_map() {
    let scratch = scratch();
    scratch.succeed("run a.conf objective=multi:softprob num_class=2 num_parallel_tree=2");
    let numbers = |text: &str| -> Vec<f32> {
        text.split([',', '\n']).filter_map(|field| field.parse().ok()).collect()
    };
    for (settings, flags) in [
        ("", ""),
        ("pred_margin=1 iteration_begin=1 iteration_end=3", "--output margin --rounds 1:3"),
        ("ntree_limit=4 iteration_end=3", "--rounds 2"),
    ] {
        scratch.succeed(&format!("run a.conf task=pred model_in=0004.ubj {settings}"));
        let written = String::from_utf8(scratch.read("pred.txt")).unwrap();
        let expected = scratch.succeed(&format!("predict 0004.ubj test.txt {flags}")).stdout;
        assert_eq!((written.lines().count(), numbers(&written)), (40, numbers(&expected)));
    }
    scratch.write("map.txt", "0\tday\tint\n1\tshift\tq\n2\tline\tq\n");
    scratch.succeed("run a.conf task=dump model_in=0004.ubj fmap=map.txt dump_stats=true");
    let expected = scratch.succeed("dump 0004.ubj --fmap map.txt --stats").stdout;
    assert_has(&expected, &["booster[15]:", "[day<", "gain="]);
    assert_eq!(scratch.read("dump.txt"), expected.as_bytes());
    let json = "run a.conf task=dump model_in=0004.ubj dump_format=json name_dump=stdout";
    assert!(scratch.succeed(json).stdout.starts_with("[\n"));
}

#[test]
fn each_way_to_name_a_table_gives_the_same_model() {
    let scratch = scratch();
    let csv = |[y, a, b, c]: [_; 4]| format!("{a};{y};{b};1;{c}\n");
    scratch.write("t.csv", rows(100).map(csv).collect::<String>().replace(';', "~"));
    scratch.write("named.csv", "a;y;b;w;c\n".to_owned() + &rows(100).map(csv).collect::<String>());
    scratch.write("one.txt", libsvm(100, 1));
    scratch.write("a.conf", "max_depth = 2\nnum_round = 2\nname_pred = stdout");
    let outcome = |table: &str| {
        scratch.succeed(&format!("run a.conf data={table} eval[own]={table}"));
        scratch.succeed(&format!("run a.conf task=pred test:data={table} model_in=0002.ubj")).stdout
    };
    let (expected, model) = (outcome("train.txt"), scratch.read("0002.ubj"));
    for table in [
        "one.txt?format=libsvm&indexing_mode=1",
        "one.txt?indexing_mode=-1",
        "train.txt?indexing_mode=-1",
    ] {
        assert_eq!(outcome(table), expected, "{table}");
        assert!(scratch.read("0002.ubj") == model, "{table}");
    }
    // A CSV file's model also records its columns, so its bytes differ.
    assert_eq!(outcome("t.csv?format=csv&label_column=1&weight_column=3&delimiter=~"), expected);
    assert_eq!(outcome("named.csv?label_column=y&weight_column=w"), expected);
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    let scratch = scratch();
    for (line, problem) in [
        ("eta 0.1", "expected name = value"),
        ("eta =", "neither empty"),
        ("eta = ''", "neither empty"),
        ("data = my file", "in quotes"),
        ("data = \"train.txt", "not closed"),
        ("max_dpeth = 3", "max_depth"),
        ("num_round = 0", "at least 1"),
        ("save_period = -1", "a whole number"),
        ("task = eval", "train, pred or dump"),
        ("data = \"train.txt#cache\"", "#cache"),
        ("data = train.txt?format=libfm", "format=libfm"),
        ("data = train.txt?shuffle=1", "shuffle=1"),
    ] {
        scratch.write("bad.conf", format!("# first\r\nseed = 1\r{line}\n"));
        let finished = scratch.run("run bad.conf");
        assert_eq!(finished.status, Some(2), "{line}");
        assert_has(&finished.stderr, &["bad.conf, line 3: ", problem]);
    }
    for (settings, problem) in [
        ("task=pred", "needs model_in"),
        ("data=NULL", "needs data"),
        ("eta", "expected name=value"),
        ("model_out=train.txt", "overwrite"),
        ("data=train.txt?indexing_mode=1", "line 1"),
        ("data=penguins.csv?format=csv", "label_column=0"),
    ] {
        let finished = scratch.run(&format!("run a.conf {settings}"));
        assert_ne!(finished.status, Some(0), "{settings}");
        assert_has(&finished.stderr, &[problem]);
    }
    assert_eq!(scratch.read("train.txt"), libsvm(100, 0).as_bytes());
}
