use arrow_array::{Array, BooleanArray, Int32Array, Int64Array, StringArray, UInt32Array};
use arrow_array::{cast::AsArray, types::Int32Type, types::Int64Type};
use arrow_select::{filter::filter, take::take};
use parquet2::encoding::{delta_bitpacked, hybrid_rle};
use real_jobs::inputs::{prose, random};
use real_jobs::{Run, job, serve};
use roaring::RoaringBitmap;

const ROWS: usize = 1 << 19;

fn main() {
    serve(&[
        ("arrow filter", filter_rows),
        ("arrow take strings", take_strings),
        ("arrow checked arithmetic", checked_arithmetic),
        ("parquet2 delta round trip", delta_round_trip),
        ("parquet2 dictionary decode", dictionary_decode),
        ("roaring set operations", set_operations),
    ]);
}

fn amounts() -> Vec<i32> {
    let mut random = random();
    (0..ROWS).map(|_| random.i32(0..10_000)).collect()
}

fn filter_rows() -> Run {
    job(Int32Array::from(amounts()), |amounts| {
        let kept = filter(amounts, &BooleanArray::from_unary(amounts, |amount| amount < 3000)).unwrap();
        kept.as_primitive::<Int32Type>().values().to_vec()
    })
}

fn take_strings() -> Run {
    let (words, mut random) = (StringArray::from(Vec::from_iter(prose(1 << 18).split_whitespace())), random());
    let rows = UInt32Array::from_iter_values((0..ROWS / 2).map(|_| random.u32(..words.len() as u32)));
    job((words, rows), |(words, rows)| take(words, rows, None).unwrap().as_string::<i32>().value_data().to_vec())
}

fn checked_arithmetic() -> Run {
    job(Int64Array::from_iter_values(amounts().into_iter().map(i64::from)), |amounts| {
        let with_fee = amounts.try_unary::<_, Int64Type, _>(|amount| amount.checked_add(250).ok_or("overflow"));
        with_fee.unwrap().values().to_vec()
    })
}

fn delta_round_trip() -> Run {
    let advance = |time: &mut i64, gap: i32| {
        *time += i64::from(gap);
        Some(*time)
    };
    job(amounts().into_iter().scan(1_700_000_000_000, advance).collect::<Vec<_>>(), |times| {
        let mut page = Vec::new();
        delta_bitpacked::encode(times.iter().copied(), &mut page);
        (delta_bitpacked::Decoder::try_new(&page).unwrap().map(Result::unwrap).collect::<Vec<_>>(), page)
    })
}

fn dictionary_decode() -> Run {
    const KEY_BITS: u32 = 10;
    let mut page = Vec::new();
    let keys = amounts().into_iter().map(|amount| amount as u32 % (1 << KEY_BITS));
    hybrid_rle::encode_u32(&mut page, keys, KEY_BITS).unwrap();
    job((page, amounts()[..1 << KEY_BITS].to_vec()), |(page, dictionary)| {
        let keys = hybrid_rle::HybridRleDecoder::try_new(page, KEY_BITS, ROWS).unwrap();
        keys.map(|key| dictionary[key.unwrap() as usize]).collect::<Vec<_>>()
    })
}

fn set_operations() -> Run {
    let mut random = random();
    // One row in 4 is stored as bits, and one in 50 as sorted numbers.
    let sets = [4, 4, 50, 50].map(|odds| (0..1 << 22).filter(|_| random.u32(..odds) == 0).collect::<RoaringBitmap>());
    job(sets, |[a, b, c, d]| ((a & b) | ((c | d) - a)).iter().collect::<Vec<_>>())
}
