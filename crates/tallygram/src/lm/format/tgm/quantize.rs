//! Rounds a table's weights to a few values, for compact models.

/// Replaces the weights, other than `none`, by at most `most_values` distinct ones.
///
/// They are grouped into intervals of the least width that makes so few groups, which keeps the
/// worst error small and leaves outliers exact. Each takes its group's mean, so errors cancel.
pub(super) fn quantize(weights: &mut [f32], none: f32, most_values: usize, sorted: &mut Vec<f32>) {
    let is_rounded = |weight: f32| weight.is_finite() && weight.to_bits() != none.to_bits();
    sorted.clear();
    sorted.extend(weights.iter().copied().filter(|&weight| is_rounded(weight)));
    sorted.sort_unstable_by(f32::total_cmp);
    let Some((&least, &most)) = sorted.first().zip(sorted.last()) else { return };

    let fits = |width: f32| groups(sorted, width).nth(most_values).is_none();
    if fits(0.0) {
        return;
    }
    let (mut too_narrow, mut wide_enough) = (0.0, (most - least).min(f32::MAX));
    for _ in 0..24 {
        let width = f32::midpoint(too_narrow, wide_enough);
        *(if fits(width) { &mut wide_enough } else { &mut too_narrow }) = width;
    }
    let mean = |group: &[f32]| {
        (group.iter().map(|&w| f64::from(w)).sum::<f64>() / group.len() as f64) as f32
    };
    let (tops, means): (Vec<_>, Vec<_>) = groups(sorted, wide_enough)
        .map(|group| (group[group.len() - 1], mean(group) + 0.0))
        .unzip();
    for weight in weights.iter_mut().filter(|weight| is_rounded(**weight)) {
        *weight = means[tops.partition_point(|top| top < weight)];
    }
}

fn groups(mut sorted: &[f32], width: f32) -> impl Iterator<Item = &[f32]> {
    std::iter::from_fn(move || {
        let top = sorted.first()? + width;
        sorted.split_off(..sorted.partition_point(|&weight| weight <= top))
    })
}
