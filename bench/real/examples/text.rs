use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use real_jobs::inputs::{Order, orders, photo, prose};
use real_jobs::{Run, job, serve};
use serde_json::{Value, json};

const ROWS: usize = 5000;

fn main() {
    serve(&[
        ("html-escape encode", || job(prose(1 << 20), |text| html_escape::encode_text(text).into_owned())),
        ("serde_json write", || job(document(), |document| serde_json::to_string(document).unwrap())),
        ("serde_json parse", || job(document().to_string(), |text| serde_json::from_str::<Value>(text).unwrap())),
        ("csv write", || job(rows(), |rows| to_csv(rows))),
        ("csv read", || job(to_csv(&rows()), |file| field_lengths(file))),
        ("strsim Levenshtein distance", || {
            job(prose(30_000), |text| {
                text.lines().zip(text.lines().skip(1)).map(|(a, b)| strsim::levenshtein(a, b)).collect::<Vec<_>>()
            })
        }),
        ("percent-encoding round trip", || {
            job(prose(1 << 18), |text| {
                let encoded = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
                (percent_decode_str(&encoded).collect::<Vec<_>>(), encoded)
            })
        }),
        ("hex round trip", || {
            job(photo(256, 256), |bytes| {
                let encoded = hex::encode(bytes);
                (hex::decode(&encoded).unwrap(), encoded)
            })
        }),
        ("similar diff", diff),
    ]);
}

fn document() -> Value {
    let object = |Order { id, customer, price, note }| json!({"id": id, "customer": customer, "price": price, "note": note, "tags": ["new", "paid"]});
    orders(ROWS).into_iter().map(object).collect()
}

fn rows() -> Vec<[String; 4]> {
    orders(ROWS).into_iter().map(|row| [row.id.to_string(), row.customer, row.price.to_string(), row.note]).collect()
}

fn to_csv(rows: &[[String; 4]]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

fn field_lengths(file: &[u8]) -> Vec<usize> {
    let (mut reader, mut record, mut lengths) = (csv::Reader::from_reader(file), csv::StringRecord::new(), Vec::new());
    while reader.read_record(&mut record).unwrap() {
        lengths.extend(record.iter().map(str::len));
    }
    lengths
}

fn diff() -> Run {
    let old = prose(1 << 18);
    let edit = |(number, line): (usize, &str)| match number % 41 {
        0 => String::new(),
        17 => line.to_uppercase(),
        _ => line.to_owned(),
    };
    let new: String = old.split_inclusive('\n').enumerate().map(edit).collect();
    job((old, new), |(old, new)| similar::TextDiff::from_lines(old, new).unified_diff().to_string())
}
