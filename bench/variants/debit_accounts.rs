// Like add_columns: `checked_sub` and `?` on 64-bit balances, in place.

#[inline(never)]
pub fn debit_accounts(balances: &mut [u64], fees: &[u64]) -> Option<()> {
    for (balance, fee) in balances.iter_mut().zip(fees) {
        *balance = balance.checked_sub(*fee)?;
    }
    Some(())
}

fn main() {
    harness::drive(|c| {
        let stop = c.stop_at();
        let (balances, fees) =
            (c.array(|i| if i == stop { 0 } else { c.bits() | 1 << 60 }), c.array(|_| 1 + c.bits() % 99));
        move || debit_accounts(balances, fees)
    });
}
