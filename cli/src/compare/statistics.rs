//! A mean, and how far chance may have moved it.

/// Student's t for 95% confidence, by degrees of freedom from 1. Beyond the table the last is a little cautious.
const STUDENT: [f64; 15] = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.20, 2.18, 2.16, 2.14, 2.13];

#[derive(Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of the 95% confidence interval.
    pub noise: f64,
}

impl Estimate {
    /// Needs two values or more.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<_> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self { mean, noise: STUDENT[(values.len() - 2).min(STUDENT.len() - 1)] * (variance / count).sqrt() }
    }

    pub fn is_beyond_noise(self) -> bool {
        self.mean.abs() > self.noise
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_mean_is_a_finding_only_when_the_values_agree() {
        let steady = Estimate::of([1.0, 2.0, 3.0, 2.0, 2.0].into_iter());
        assert!(steady.mean == 2.0 && (steady.noise - 0.879).abs() < 0.001 && steady.is_beyond_noise());
        assert!(!Estimate::of([-4.0, 8.0, 2.0].into_iter()).is_beyond_noise());
        assert!(!Estimate::of([0.0; 100].into_iter()).is_beyond_noise());
    }
}
