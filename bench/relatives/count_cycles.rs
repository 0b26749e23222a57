// Count how often a thermostat with two thresholds switches on.
// A relative of count_fields.
#[inline(never)]
pub fn count_cycles(readings: &[f32], low: f32, high: f32) -> u32 {
    let (mut is_on, mut cycles) = (false, 0);
    for &reading in readings {
        if is_on && reading > high {
            is_on = false;
        } else if !is_on && reading < low {
            is_on = true;
            cycles += 1;
        }
    }
    cycles
}

fn main() {
    harness::drive(|c| {
        let readings = c.array(|_| c.awkward_float());
        move || count_cycles(readings, -0.5, 0.5)
    });
}
