//! The plots that explain counts.

use super::invalid::{blame, check_length, check_outcome};
use super::zipf::ranked;
use super::{Beta, CountClass, Counts, Dirichlet, Labels, Zipf, estimate};
use crate::plot::{Axis, Chart, Figure, Mark, Series, Triangle};
use crate::{Error, Result, Setting, message};

/// The points that trace a curve over a range.
const CURVE_POINTS: u32 = 300;
/// The part of a density that a close-up keeps in view.
const IN_VIEW: f64 = 0.9999;

/// The posterior: of the `outcome` against the rest, or else of two outcomes or three.
pub fn posterior(prior: &Dirichlet, counts: &Counts, outcome: Option<&str>) -> Result<Figure> {
    let labels = counts.labels();
    match (outcome, labels.len()) {
        (Some(label), _) => beta(prior, counts, labels.position(label).map_err(blame("plot"))?),
        (None, 2) => beta(prior, counts, 0),
        (None, 3) => triangle(&prior.posterior(counts.values())?, labels),
        (None, many) => Err(Error::option(
            "plot",
            message!(
                "{many} outcomes do not fit in one. Choose one with {}",
                Setting::any("plot_outcome")
            ),
        )),
    }
}

/// The prior, the likelihood and the posterior of one outcome's probability against all others.
/// If the posterior and the likelihood are narrow, it closes in on them.
pub fn beta(prior: &Dirichlet, counts: &Counts, outcome: usize) -> Result<Figure> {
    let label = &counts.labels()[check_outcome(outcome, counts.labels().len())?];
    let posterior = prior.posterior(counts.values())?.marginal(outcome)?;
    let prior = prior.marginal(outcome)?;
    let (seen, total) = (counts.values()[outcome], counts.total());
    let likelihood = Beta::new(seen + 1.0, (total - seen).max(0.0) + 1.0)?;

    let (bulk, likely) = (posterior.interval(IN_VIEW)?, likelihood.interval(IN_VIEW)?);
    let both = (bulk.0.min(likely.0), bulk.1.max(likely.1));
    let view = if (1e-300..0.2).contains(&(both.1 - both.0)) { both } else { (0.0, 1.0) };
    let mut xs = Vec::from_iter([view, bulk, likely].into_iter().flat_map(|(low, high)| {
        (0..=CURVE_POINTS).map(move |i| low + (high - low) * f64::from(i) / f64::from(CURVE_POINTS))
    }));
    xs.sort_by(f64::total_cmp);

    let name = |what: &str, beta: &Beta| format!("{what} Beta({})", list(beta.dirichlet().alpha()));
    let curves = [
        (name("Prior", &prior), &prior, Mark::Dashed),
        ("Likelihood (area 1)".to_owned(), &likelihood, Mark::Dotted),
        (name("Posterior", &posterior), &posterior, Mark::Line),
    ];
    let (mut series, mut top) = (Vec::new(), 0.0f64);
    for (name, beta, mark) in curves {
        let points = xs.iter().map(|&x| Ok((x, beta.log_prob(x.min(1.0))?.exp())));
        let points = points.collect::<Result<Vec<_>>>()?;
        // A density that is infinite at an end runs off the top.
        let ((a, b), margin) = (beta.shape(), 0.02 * (view.1 - view.0));
        let counts = |x: f64| (a >= 1.0 || x > margin) && (b >= 1.0 || x < 1.0 - margin);
        top = points.iter().filter(|(x, _)| counts(*x)).fold(top, |top, point| top.max(point.1));
        series.push(Series::new(name, points, mark));
    }
    series.iter_mut().flat_map(|curve| &mut curve.points).for_each(|(_, y)| *y = y.min(2.0 * top));
    let times = if seen == 1.0 { "once".to_owned() } else { format!("{} times", short(seen)) };
    Chart {
        title: format!("P({label}) after seeing it {times} in {}", short(total)),
        x: Axis::linear(format!("θ = P({label})")).between(view.0, view.1),
        y: Axis::linear("Density").between(0.0, 1.06 * top),
        series,
    }
    .draw()
}

/// The density of a Dirichlet of three outcomes on its triangle, or on the part that holds it.
pub fn triangle(dirichlet: &Dirichlet, labels: &Labels) -> Result<Figure> {
    check_length("outcomes for a triangle", 3, dirichlet.outcomes())?;
    check_length("labels", 3, labels.len())?;
    let mut least = [0.0; 3];
    for (outcome, least) in least.iter_mut().enumerate() {
        *least = dirichlet.marginal(outcome)?.interval(IN_VIEW)?.0;
    }
    let is_narrow = (1e-9..0.3).contains(&(1.0 - least.iter().sum::<f64>()));
    Triangle {
        title: format!("Dirichlet({})", list(dirichlet.alpha())),
        axes: [0, 1, 2].map(|outcome| format!("P({})", &labels[outcome])),
        value_axis: "Density".to_owned(),
        least: if is_narrow { least } else { [0.0; 3] },
        function: |theta: [f64; 3]| dirichlet.log_prob(&theta).map_or(0.0, f64::exp),
    }
    .draw()
}

/// Count against rank on log axes, with the line that [`Zipf::fit`] finds.
pub fn zipf(counts: &Counts) -> Result<Figure> {
    let seen = ranked(counts);
    // In the tail, thousands of ranks fall on one dot.
    let ranks = std::iter::successors(Some(1), |rank| Some(rank + 1 + rank / 100));
    let ranks = ranks.take_while(|&rank| rank < seen.len()).chain(seen.last().map(|_| seen.len()));
    let points = ranks.map(|rank| (rank as f64, seen[rank - 1])).collect();
    let mut series = vec![Series::new("Observed", points, Mark::Points)];
    series.extend(Zipf::fit(counts).map(|line| {
        let ends = [1.0, seen.len() as f64].map(|rank| (rank, line.count(rank)));
        Series::new(
            format!("Power law with exponent {:.2}", line.exponent),
            ends.to_vec(),
            Mark::Dashed,
        )
    }));
    let title = "Frequency against rank".to_owned();
    Chart { title, x: Axis::log("Rank"), y: Axis::log("Count"), series }.draw()
}

/// The held-out estimate of each class against its training count, beside the estimates of
/// maximum likelihood and add-one. It shows the 21 lowest counts, where they differ most.
pub fn held_out(classes: &[CountClass]) -> Result<Figure> {
    let outcomes: f64 = classes.iter().map(|class| class.outcomes as f64).sum();
    let total: f64 = classes.iter().map(|class| class.count * class.outcomes as f64).sum();
    let curve = |name, mark, probability: &dyn Fn(&CountClass) -> f64| {
        let points = classes.iter().take(21).map(|class| (class.count, probability(class)));
        Series::new(name, points.collect(), mark)
    };
    Chart {
        title: "Held-out estimate against training count".to_owned(),
        x: Axis::linear("Count in the training data"),
        y: Axis::linear("Probability of each outcome"),
        series: vec![
            curve("Held-out", Mark::Points, &|class| class.probability),
            curve("Maximum likelihood", Mark::Dashed, &|class| estimate::mle(class.count, total)),
            curve("Add-one", Mark::Dotted, &|class| {
                estimate::add_one(class.count, total, outcomes)
            }),
        ],
    }
    .draw()
}

fn list(values: &[f64]) -> String {
    Vec::from_iter(values.iter().map(|&value| short(value))).join(", ")
}

/// To seven significant digits at most.
fn short(value: f64) -> String {
    let rounded = format!("{value:.6e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
