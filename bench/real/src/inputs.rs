//! Inputs that are the same in every run, and have the texture of real ones: neither noise nor repetition.

use fastrand::Rng;
use std::f64::consts::TAU;

pub const SAMPLE_RATE: u32 = 44_100;

pub fn random() -> Rng {
    Rng::with_seed(1)
}

/// RGB rows with gradients, hard edges and a little sensor noise.
pub fn photo(width: usize, height: usize) -> Vec<u8> {
    let mut random = random();
    let mut samples = Vec::new();
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let edge = if (x / 61 + y / 47) % 3 == 0 { 45.0 } else { 0.0 };
        for period in [83.0, 127.0, 191.0] {
            let shade = 70.0 * (x as f64 / period * TAU).sin() * (y as f64 / (period * 1.7) * TAU).cos();
            samples.push((105.0 + shade + edge + random.f64() * 6.0) as u8);
        }
    }
    samples
}

/// Interleaved stereo: plucked notes with overtones, over quiet noise.
pub fn music(frames: usize) -> Vec<i16> {
    const NOTE_FRAMES: usize = 9000;
    let mut random = random();
    let mut samples = Vec::new();
    for frame in 0..frames {
        let pitch = 220.0 * 2f64.powf((frame / NOTE_FRAMES * 7 % 12) as f64 / 12.0);
        let time = (frame % NOTE_FRAMES) as f64 / f64::from(SAMPLE_RATE);
        for phase in [0.0, 0.6] {
            let tone: f64 = [1.0, 2.0, 3.0].iter().map(|k| (TAU * pitch * k * time + phase).sin() / k).sum();
            samples.push((12_000.0 * tone * (-6.0 * time).exp() + random.f64() * 80.0 - 40.0) as i16);
        }
    }
    samples
}

/// The left channel of `music`, between -1 and 1.
pub fn mono(frames: usize) -> Vec<f32> {
    music(frames).iter().step_by(2).map(|&sample| f32::from(sample) / 32768.0).collect()
}

/// Lines of words that follow Zipf's law, with punctuation and a few characters that markup must escape.
pub fn prose(bytes: usize) -> String {
    const LETTERS: &[u8] = b"eeeeeettttaaaaoooiiinnnssshhrrrddllcumwfgypbvk";
    const WORDS: usize = 4000;
    let mut random = random();
    let vocabulary: Vec<String> = (0..WORDS)
        .map(|rank| {
            let length = 2 + random.usize(..=(rank + 1).ilog2() as usize);
            (0..length).map(|_| char::from(LETTERS[random.usize(..LETTERS.len())])).collect()
        })
        .collect();
    let mut text = String::new();
    while text.len() < bytes {
        text += &vocabulary[(WORDS as f64).powf(random.f64()) as usize - 1];
        text += match random.u32(..200) {
            0..16 => ".\n",
            16..28 => ", ",
            28 => " & ",
            29 => " <em>",
            30 => "\" ",
            _ => " ",
        };
    }
    text.truncate(bytes);
    text
}

/// A row of a table of orders.
pub struct Order {
    pub id: u32,
    pub customer: String,
    pub price: f64,
    pub note: String,
}

pub fn orders(count: usize) -> Vec<Order> {
    let (mut random, text) = (random(), prose(count * 150));
    let order = |(line, id): (&str, u32)| Order {
        id,
        customer: format!("customer {}", random.u32(..500)),
        price: f64::from(random.u32(100..100_000)) / 100.0,
        note: line.to_owned(),
    };
    text.lines().zip(1..).take(count).map(order).collect()
}

/// Evenly spread between -1 and 1.
pub fn measurements(count: usize) -> Vec<f64> {
    let mut random = random();
    (0..count).map(|_| random.f64() * 2.0 - 1.0).collect()
}
