//! The figures for a ranking model: NDCG and relevance by rank.

use super::figure::Figure;
use crate::analysis::ranking::Ranking;
use crate::chart::{Axis, Chart, Colour, Stroke};
use crate::text;

pub(super) fn figures(ranking: &Ranking) -> Vec<Figure> {
    let mut figures = Vec::new();
    if !ranking.ndcg.is_empty() {
        let caption = format!(
            "How good a query's first k results are, where 1 is the best possible order. It is the mean over all queries, of which there are {}.",
            text::count(ranking.n_queries)
        );
        let other = ("a random order", ranking.shuffled_ndcg.as_slice());
        figures.push(by_rank("NDCG by cut-off", ["k", "NDCG at k"], &ranking.ndcg, other, caption));
    }
    let caption = "The mean label of the rows that the model puts at each rank. The closer to the \
                   best order's, the better.";
    let other = ("the best order", ranking.ideal_relevance.as_slice());
    figures.push(by_rank(
        "Relevance by rank",
        ["rank", "mean label"],
        &ranking.relevance,
        other,
        caption.into(),
    ));
    figures
}

fn by_rank(
    heading: &str,
    [x_title, y_title]: [&str; 2],
    values: &[f64],
    (other_name, others): (&str, &[f64]),
    caption: String,
) -> Figure {
    let points = |values: &[f64]| {
        (1..).zip(values).map(|(rank, &y)| [f64::from(rank), y]).collect::<Vec<_>>()
    };
    let x = Axis::counting([1.0, values.len() as f64]).titled(x_title);
    let mut chart =
        Chart::new(x, Axis::spanning(values.iter().chain(others).copied()).titled(y_title));
    chart.line(points(others), Colour::Grey, Stroke::Dashed);
    chart.line(points(values), Colour::MAIN, Stroke::Solid);
    for point @ [rank, value] in points(values) {
        chart.marker(
            point,
            3.5,
            Colour::MAIN,
            format_args!("{x_title} {rank}: {}", text::number(value)),
        );
    }
    let other = (!others.is_empty()).then(|| (Colour::Grey, other_name.to_owned()));
    let legend = [(Colour::MAIN, "the model".to_owned())].into_iter().chain(other);
    Figure::new(heading, chart.finish(), caption).with_legend(legend)
}
