use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};
use real_jobs::{inputs::prose, job, serve};

fn main() {
    serve(&[
        ("lz4_flex round trip", || {
            job(text(1 << 19), |text| {
                let packed = lz4_flex::compress_prepend_size(text);
                (lz4_flex::decompress_size_prepended(&packed).unwrap(), packed)
            })
        }),
        ("snap round trip", || {
            job(text(1 << 19), |text| {
                let packed = snap::raw::Encoder::new().compress_vec(text).unwrap();
                (snap::raw::Decoder::new().decompress_vec(&packed).unwrap(), packed)
            })
        }),
        ("miniz_oxide deflate", || job(text(1 << 17), |text| compress_to_vec(text, 6))),
        ("miniz_oxide inflate", || job(compress_to_vec(&text(1 << 20), 6), |file| decompress_to_vec(file).unwrap())),
    ]);
}

fn text(bytes: usize) -> Vec<u8> {
    prose(bytes).into_bytes()
}
