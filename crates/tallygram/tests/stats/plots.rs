use tallygram::Result;
use tallygram::plot::{Axis, Chart, HeatMap, Series};
use tallygram::stats::{CountClass, Counts, Dirichlet, figures};

#[test]
fn users_text_stays_text() -> Result<()> {
    let label = "<b>&$x^2$\x1b\0";
    let counts = Counts::new([(label, 4.0), ("b", 6.0), ("c", 1.0)])?;
    let prior = Dirichlet::symmetric(2.0, 3)?;
    let heat_map = HeatMap {
        title: "Title".into(),
        row_axis: "Rows".into(),
        column_axis: "Columns".into(),
        value_axis: "Values".into(),
        rows: vec![label.into()],
        columns: vec!["a".into(), "b".into()],
        values: vec![1.0, f64::NAN],
    };
    for figure in [
        figures::beta(&prior, &counts, 0)?,
        figures::triangle(&prior, counts.labels())?,
        heat_map.draw()?,
    ] {
        let svg = figure.to_svg();
        assert!(svg.contains(r"&lt;b&gt;&amp;$x^2$\u{1b}\u{0}"), "{svg}");
        assert!(!svg.contains("<b>") && !svg.contains(['\x1b', '\0']));
    }
    Ok(())
}

#[test]
fn extreme_counts_are_drawn_with_finite_coordinates() -> Result<()> {
    let sizes = [0.0, 1.0, 1e6, 1e15, 1e90];
    for (first, rest) in sizes.into_iter().flat_map(|first| sizes.map(|rest| (first, rest))) {
        let counts = Counts::new([("a", first), ("b", rest), ("c", 1.0)])?;
        let prior = Dirichlet::symmetric(if first == 0.0 { 1e-9 } else { 1.0 }, 3)?;
        let drawn = [
            figures::beta(&prior, &counts, 0)?,
            figures::triangle(&prior.posterior(counts.values())?, counts.labels())?,
            figures::zipf(&counts)?,
            figures::held_out(&CountClass::group(counts.values(), &[1.0, 0.0, 2.0])?)?,
        ];
        for svg in drawn.map(|figure| figure.to_svg()) {
            assert!(
                !svg.contains("NaN") && !svg.contains("inf") && svg.len() < 1 << 20,
                "{counts:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_chart_leaves_out_what_its_axes_cannot_place() -> Result<()> {
    let chart = |points| Chart {
        title: "Title".into(),
        x: Axis::log("Across"),
        y: Axis::linear("Up"),
        series: vec![Series::line("line", points)],
    };
    let clean = chart(vec![(1e-12, 1.0), (1e-9, 2.0)]).draw()?;
    let soiled = chart(vec![(0.0, 5.0), (1e-12, 1.0), (1.0, f64::NAN), (1e-9, 2.0)]).draw()?;
    assert_eq!(clean.to_svg(), soiled.to_svg());
    assert!(["Title", "Across", "Up", ">1e-11<"].iter().all(|text| clean.to_svg().contains(text)));
    assert!(clean.to_png()?.starts_with(b"\x89PNG"));
    assert!(chart(vec![(-1.0, 1.0)]).draw().is_err());
    Ok(())
}

#[test]
fn the_lightest_shade_of_a_heat_map_is_zero() -> Result<()> {
    let svg = |values: [f64; 2]| {
        let heat_map = HeatMap {
            title: "Title".into(),
            row_axis: "Rows".into(),
            column_axis: "Columns".into(),
            value_axis: "Values".into(),
            rows: vec!["a".into()],
            columns: vec!["a".into(), "b".into()],
            values: values.into(),
        };
        heat_map.draw().map(|figure| figure.to_svg())
    };
    assert!(svg([0.0, 1.0])?.contains("#ffffd9") && !svg([0.49, 0.51])?.contains("#ffffd9"));
    assert!(svg([0.5, 0.5])?.contains("Values: 0.5 in every cell"));
    Ok(())
}
