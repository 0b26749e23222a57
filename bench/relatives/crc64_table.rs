// A CRC-64 by a table that is built at compile time.
// A relative of crc32_bytes.
#[inline(never)]
pub fn crc64_table(bytes: &[u8]) -> u64 {
    const TABLE: [u64; 256] = {
        let (mut table, mut step) = ([0; 256], 0);
        while step < 256 * 8 {
            let crc = if step % 8 == 0 { step as u64 / 8 } else { table[step / 8] };
            table[step / 8] = (crc >> 1) ^ ((crc & 1) * 0xC96C_5795_D787_0F42);
            step += 1;
        }
        table
    };
    !bytes.iter().fold(!0, |crc, &byte| TABLE[usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
}

fn main() {
    harness::drive(|c| {
        let bytes = c.array(|_| if c.seed == 2 { 255 } else { c.bits() as u8 });
        move || crc64_table(bytes)
    });
}
