use flacenc::{component::BitRepr, error::Verify};
use real_jobs::inputs::{SAMPLE_RATE, music};
use real_jobs::{job, serve};
use std::io::Cursor;

const FRAMES: usize = 1 << 17;

fn main() {
    serve(&[
        ("hound write", || job(music(FRAMES), |samples| to_wav(samples))),
        ("hound read", || job(to_wav(&music(FRAMES)), |file| from_wav(file))),
        ("flacenc encode", || job(wide_samples(), |samples| to_flac(samples))),
        ("claxon decode", || job(to_flac(&wide_samples()), |file| from_flac(file))),
    ]);
}

fn wide_samples() -> Vec<i32> {
    music(FRAMES).into_iter().map(i32::from).collect()
}

fn to_wav(samples: &[i16]) -> Vec<u8> {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels: 2, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    let mut block = writer.get_i16_writer(samples.len() as u32);
    samples.iter().for_each(|&sample| block.write_sample(sample));
    block.flush().unwrap();
    writer.finalize().unwrap();
    file.into_inner()
}

fn from_wav(file: &[u8]) -> Vec<i16> {
    hound::WavReader::new(file).unwrap().samples().map(Result::unwrap).collect()
}

fn to_flac(samples: &[i32]) -> Vec<u8> {
    let config = flacenc::config::Encoder::default().into_verified().unwrap();
    let source = flacenc::source::MemSource::from_samples(samples, 2, 16, SAMPLE_RATE as usize);
    let stream = flacenc::encode_with_fixed_block_size(&config, source, config.block_size).unwrap();
    let mut file = flacenc::bitsink::ByteSink::new();
    stream.write(&mut file).unwrap();
    file.as_slice().to_vec()
}

fn from_flac(file: &[u8]) -> Vec<i32> {
    claxon::FlacReader::new(file).unwrap().samples().map(Result::unwrap).collect()
}
