use audio_codec_algorithms::{decode_alaw, encode_alaw};
use biquad::{Biquad, Coefficients, DirectForm2Transposed, Q_BUTTERWORTH_F32, ToHertz};
use ebur128::{EbuR128, Mode};
use real_jobs::inputs::{SAMPLE_RATE, mono, music};
use real_jobs::{Floats, Run, job, serve};
use rubato::{FastFixedIn, PolynomialDegree, Resampler};
use rustfft::{FftPlanner, num_complex::Complex};

const FRAMES: usize = 1 << 17;

fn main() {
    serve(&[
        ("rustfft spectrogram", spectrogram),
        ("rubato resample", || job(mono(FRAMES), |samples| resample(samples))),
        ("biquad equalize", || job(mono(FRAMES), |samples| equalize(samples))),
        ("ebur128 loudness", || job(music(FRAMES), |samples| loudness(samples))),
        ("dwt Haar transform", || {
            job(mono(FRAMES), |samples| {
                let mut levels = samples.clone();
                dwt::transform(&mut levels, dwt::Operation::Forward, &dwt::wavelet::Haar::new(), 8);
                Floats(levels)
            })
        }),
        ("audio-codec-algorithms A-law round trip", || {
            job(music(FRAMES), |samples| {
                let encoded: Vec<_> = samples.iter().map(|&sample| encode_alaw(sample)).collect();
                (encoded.iter().map(|&code| decode_alaw(code)).collect::<Vec<_>>(), encoded)
            })
        }),
    ]);
}

fn spectrogram() -> Run {
    const LENGTH: usize = 1024;
    let hann: Vec<_> = (0..LENGTH).map(|i| (std::f32::consts::PI * i as f32 / LENGTH as f32).sin().powi(2)).collect();
    job((mono(FRAMES), hann, FftPlanner::new().plan_fft_forward(LENGTH)), |(samples, hann, fft)| {
        let mut magnitudes = Vec::new();
        for frame in samples.windows(LENGTH).step_by(LENGTH / 2) {
            let mut bins: Vec<_> = frame.iter().zip(hann).map(|(x, weight)| Complex::new(x * weight, 0.0)).collect();
            fft.process(&mut bins);
            magnitudes.extend(bins[..LENGTH / 2].iter().map(|bin| bin.norm_sqr().sqrt()));
        }
        Floats(magnitudes)
    })
}

fn resample(samples: &[f32]) -> Floats<f32> {
    const CHUNK: usize = 1024;
    let ratio = 48_000.0 / f64::from(SAMPLE_RATE);
    let mut resampler = FastFixedIn::<f32>::new(ratio, 1.0, PolynomialDegree::Septic, CHUNK, 1).unwrap();
    Floats(samples.chunks(CHUNK).flat_map(|chunk| resampler.process(&[chunk], None).unwrap().remove(0)).collect())
}

fn equalize(samples: &[f32]) -> Floats<f32> {
    let mut samples = samples.to_vec();
    for (pitch, gain) in [(120, 3.0), (800, -2.0), (3000, 1.5), (9000, -4.0)] {
        let kind = biquad::Type::PeakingEQ(gain);
        let band = Coefficients::<f32>::from_params(kind, SAMPLE_RATE.hz(), (pitch as u32).hz(), Q_BUTTERWORTH_F32);
        let mut filter = DirectForm2Transposed::<f32>::new(band.unwrap());
        samples.iter_mut().for_each(|sample| *sample = filter.run(*sample));
    }
    Floats(samples)
}

fn loudness(samples: &[i16]) -> Floats<f64> {
    let mut meter = EbuR128::new(2, SAMPLE_RATE, Mode::I | Mode::TRUE_PEAK).unwrap();
    meter.add_frames_i16(samples).unwrap();
    Floats(vec![meter.loudness_global().unwrap(), meter.true_peak(0).unwrap(), meter.true_peak(1).unwrap()])
}
