//! Reads a table and says how large it is: `read_table FILE LABEL`. `bench/read_csv.py` times it.

use hedgerow_tables::TableReader;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, label] = &arguments[..] else {
        return Err("expected a file and the name of its label".into());
    };
    let data = TableReader::new().label(label).read(&[path])?;
    println!("{} rows, {} features", data.n_rows(), data.n_features());
    Ok(())
}
