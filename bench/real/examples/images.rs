use image::{RgbImage, imageops};
use real_jobs::{Run, inputs::photo, job, serve};

const WIDTH: u16 = 512;
const HEIGHT: u16 = 384;

fn main() {
    serve(&[
        ("jpeg-encoder encode", || job(pixels(), |pixels| to_jpeg(pixels))),
        ("jpeg-decoder decode", || {
            job(to_jpeg(&pixels()), |file| jpeg_decoder::Decoder::new(&file[..]).decode().unwrap())
        }),
        ("image adjust", || job(picture(), |image| imageops::contrast(&imageops::brighten(image, 20), 15.0))),
        ("image blur", || job(picture(), |image| imageops::blur(image, 1.5))),
        ("image resize", || job(picture(), |image| imageops::resize(image, 300, 225, imageops::Lanczos3))),
        ("qoi decode", qoi_decode),
        ("color_quant quantize", quantize),
        ("png encode", || job(pixels(), |pixels| to_png(pixels))),
        ("png decode", || job(to_png(&pixels()), |file| from_png(file))),
    ]);
}

fn pixels() -> Vec<u8> {
    photo(WIDTH.into(), HEIGHT.into())
}

fn picture() -> RgbImage {
    RgbImage::from_raw(WIDTH.into(), HEIGHT.into(), pixels()).unwrap()
}

fn to_jpeg(pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    jpeg_encoder::Encoder::new(&mut file, 85).encode(pixels, WIDTH, HEIGHT, jpeg_encoder::ColorType::Rgb).unwrap();
    file
}

fn qoi_decode() -> Run {
    let file = qoi::encode_to_vec(pixels(), WIDTH.into(), HEIGHT.into()).unwrap();
    job(file, |file| qoi::decode_to_vec(file).unwrap().1)
}

fn quantize() -> Run {
    let rgba: Vec<u8> = photo(256, 192).chunks(3).flat_map(|rgb| [rgb[0], rgb[1], rgb[2], 255]).collect();
    job(rgba, |rgba| {
        let palette = color_quant::NeuQuant::new(10, 256, rgba);
        rgba.chunks(4).map(|pixel| palette.index_of(pixel) as u8).collect::<Vec<_>>()
    })
}

fn to_png(pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH.into(), HEIGHT.into());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_adaptive_filter(png::AdaptiveFilterType::Adaptive);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

fn from_png(file: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}
