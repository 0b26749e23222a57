// The pull of all bodies on each.

#[inline(never)]
pub fn attract_bodies(pulls: &mut [[f32; 3]], bodies: &[[f32; 4]]) {
    for (pull, own) in pulls.iter_mut().zip(bodies) {
        let mut sum = [0.0; 3];
        for other in bodies {
            let gap = [other[0] - own[0], other[1] - own[1], other[2] - own[2]];
            let square = gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] + 0.01;
            let strength = other[3] / (square * square.sqrt());
            for axis in 0..3 {
                sum[axis] += gap[axis] * strength;
            }
        }
        *pull = sum;
    }
}

fn main() {
    harness::drive(|c| {
        let side = c.side();
        let (pulls, bodies) = (c.array_of(side, |_| [0.0; 3]), c.array_of(side, |_| [(); 4].map(|()| c.float())));
        move || attract_bodies(pulls, bodies)
    });
}
