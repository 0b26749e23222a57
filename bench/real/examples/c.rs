//! Libraries in C, through their Rust bindings.

use real_jobs::inputs::{Order, orders, prose};
use real_jobs::{job, serve};
use std::io::Read;

const LARGE: usize = 1 << 20;

fn main() {
    serve(&[
        ("zstd compress", || job(text(LARGE), |text| zstd::bulk::compress(text, 3).unwrap())),
        ("zstd decompress", || {
            job(zstd::bulk::compress(&text(LARGE), 3).unwrap(), |file| zstd::bulk::decompress(file, LARGE).unwrap())
        }),
        ("SQLite load and query", || job(orders(3000), |orders| load_and_query(orders).unwrap())),
        ("lz4 round trip", || {
            job(text(LARGE), |text| {
                let packed = lz4::block::compress(text, None, true).unwrap();
                (lz4::block::decompress(&packed, None).unwrap(), packed)
            })
        }),
        ("bzip2 round trip", || {
            job(text(1 << 17), |text| {
                let packed = drain(bzip2::read::BzEncoder::new(&text[..], bzip2::Compression::default()));
                (drain(bzip2::read::BzDecoder::new(&packed[..])), packed)
            })
        }),
        ("xz round trip", || {
            job(text(1 << 17), |text| {
                let packed = drain(xz2::read::XzEncoder::new(&text[..], 1));
                (drain(xz2::read::XzDecoder::new(&packed[..])), packed)
            })
        }),
        ("zlib deflate", || job(text(1 << 17), |text| deflate(text))),
        ("zlib inflate", || job(deflate(&text(LARGE)), |file| inflate(file))),
    ]);
}

fn text(bytes: usize) -> Vec<u8> {
    prose(bytes).into_bytes()
}

fn drain(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn load_and_query(orders: &[Order]) -> rusqlite::Result<Vec<(String, i64)>> {
    let database = rusqlite::Connection::open_in_memory()?;
    database.execute_batch("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer, price, note); BEGIN")?;
    let mut insert = database.prepare("INSERT INTO orders VALUES (?, ?, ?, ?)")?;
    for order in orders {
        insert.execute((order.id, &order.customer, order.price, &order.note))?;
    }
    database.execute_batch("COMMIT; CREATE INDEX by_customer ON orders (customer)")?;
    let mut query = database.prepare(
        "SELECT customer, sum(length(note)) FROM orders WHERE price > 50 AND note LIKE '%e%t%'
         GROUP BY customer ORDER BY 2 DESC, 1",
    )?;
    query.query_map((), |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}

fn deflate(text: &[u8]) -> Vec<u8> {
    let mut file = vec![0; 2 * text.len()];
    let mut size = file.len() as _;
    // SAFETY: each buffer is passed with its length.
    let status = unsafe { libz_sys::compress(file.as_mut_ptr(), &mut size, text.as_ptr(), text.len() as _) };
    assert_eq!(status, libz_sys::Z_OK);
    file.truncate(size as usize);
    file
}

fn inflate(file: &[u8]) -> Vec<u8> {
    let mut text = vec![0; LARGE];
    let mut size = text.len() as _;
    // SAFETY: each buffer is passed with its length.
    let status = unsafe { libz_sys::uncompress(text.as_mut_ptr(), &mut size, file.as_ptr(), file.len() as _) };
    assert_eq!(status, libz_sys::Z_OK);
    text
}
