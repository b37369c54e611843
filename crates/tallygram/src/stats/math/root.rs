//! Solves an equation in one unknown.

use std::ops::RangeInclusive;

/// Far more than any search takes: halving alone reaches full precision in a third of them.
const MAX_STEPS: usize = 200;

/// Where `f` rises through 0, or the end of `limits` beyond which that lies.
///
/// It walks from `guess` in doubling steps until the sign changes, and then closes in by false
/// position, as Anderson and Björck (1973) amend it. `f` may be infinite.
pub(crate) fn find_root(
    mut f: impl FnMut(f64) -> f64,
    guess: f64,
    mut step: f64,
    limits: RangeInclusive<f64>,
) -> Result<f64, f64> {
    let mut at = |x: f64| {
        let x = x.clamp(*limits.start(), *limits.end());
        (x, f(x))
    };
    let mut new = at(guess);
    let mut old = new;
    let is_below = new.1 < 0.0;
    let limit = if is_below { *limits.end() } else { *limits.start() };
    while (new.1 < 0.0) == is_below && new.1 != 0.0 {
        if new.0 == limit {
            return Err(limit);
        }
        (old, new) = (new, at(if is_below { new.0 + step } else { new.0 - step }));
        step *= 2.0;
    }
    let mut earlier_width = f64::INFINITY;
    for round in 0..MAX_STEPS {
        let width = (new.0 - old.0).abs();
        let resolution = 2.0 * f64::EPSILON * new.0.abs().max(1.0);
        if new.1 == 0.0 || width <= 2.0 * resolution {
            break;
        }
        let is_slow = round % 4 == 3 && width > 0.5 * std::mem::replace(&mut earlier_width, width);
        let has_slope = (new.1 - old.1).is_finite();
        let share = if is_slow || !has_slope { 0.5 } else { new.1 / (new.1 - old.1) };
        // A least step crosses the root once it is that near, which closes the bracket.
        let length = (share * width).clamp(resolution, width - resolution);
        let next = at(new.0 + length.copysign(old.0 - new.0));
        if (next.1 < 0.0) == (new.1 < 0.0) {
            let damping = 1.0 - next.1 / new.1;
            old.1 *= if damping > 0.0 { damping } else { 0.5 };
        } else {
            old = new;
        }
        new = next;
    }
    Ok(new.0)
}
