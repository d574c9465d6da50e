// The report of a calibration or a coverage study.

const MOST_RANK_FIGURES = 6;

function calibrationRanksFigure({ name, truth, parameters, parameter_count: count, threshold }, place) {
  const panelOf = ({ name: title, ranks, p_value: p }, i) => {
    const expected = d3.sum(ranks) / ranks.length;
    // The normal approximation to a bin's binomial count.
    const reach = 2.576 * Math.sqrt(expected * (1 - 1 / ranks.length));
    const failed = !truth && finite(p) && p < threshold;
    return {
      title,
      note: !truth && finite(p) && `${failed ? "uneven: " : ""}p = ${d3.format(".2~g")(p)}`,
      alarm: failed,
      x: {
        domain: [0, 1],
        format: d3.format(".0%"),
        label: i >= parameters.length - 3 ? "rank of the truth among the draws" : "",
      },
      y: { zero: true, headroom: 0.12, whole: true, label: i % 3 ? "" : "replicates" },
      marks: [
        band([0, 1], Math.max(0, expected - reach), [expected + reach, expected + reach], {
          fill: MUTED,
          "fill-opacity": 0.15,
        }),
        bars(evenEdges(0, 1, ranks.length), ranks, { fill: failed ? ALARM : BLUE, "fill-opacity": 0.65 }),
        across(expected, { ...DASHED, stroke: INK }),
      ],
    };
  };
  figure({
    id: `ranks-${place}`,
    title: `Rank plots, ${name}${parameters.length < count ? ` (the ${parameters.length} least even of ${count})` : ""}`,
    caption: `${truth ? "A fixed truth need not give flat bars" : "Flat bars mean a correct posterior"}: a U is a posterior too narrow, a hump one too wide, and a slope a bias.`,
    legend: [{ text: "where 99% of bars end if ranks are even", box: { fill: MUTED, "fill-opacity": 0.15 } }],
    columns: 3,
    height: 105,
    panels: parameters.map(panelOf),
  });
}

/** A panel for each parameter, with the designs in rows. `interval` gives [low, estimate, high]. */
function designsFigure(designs, { interval, reference, axis = {}, ...words }) {
  const names = designs[0].parameters.map((parameter) => parameter.name);
  const panelOf = (title, place) => {
    const found = designs.map((design) => design.parameters.find((parameter) => parameter.name === title));
    const intervals = found.map((parameter) =>
      parameter && finite(parameter.coverage) ? interval(parameter) : [null, null, null],
    );
    return {
      title,
      x: axis,
      y: { names: designs.map((design) => design.name), hidden: place % 3 > 0 },
      marks: [
        finite(reference) && upright(reference),
        segments(
          intervals.map(([low, , high], row) => [low, row, high, row]),
          { stroke: BLUE },
        ),
        dots(
          intervals.map(([, estimate]) => estimate),
          d3.range(designs.length),
          BLUE,
        ),
      ],
    };
  };
  figure({ ...words, columns: 3, height: 8 + 17 * designs.length, panels: names.map(panelOf) });
}

function calibrationTable(designs, count) {
  const number = (value, format) => (finite(value) ? d3.format(format)(value) : "-");
  const rowsOf = (design) =>
    design.parameters.map((p) => [
      design.name,
      p.name,
      design.truth ? String(p.truth) : number(p.p_value, ".2~g"),
      number(p.coverage, ".3f"),
      ...[p.width, p.bias, p.rmse].map((value) => number(value, ".3g")),
    ]);
  const header = ["design", "parameter", designs[0].truth ? "truth" : "p value", "coverage", "width", "bias", "rmse"];
  const title = designs.length < count ? `The first ${designs.length} of ${count} designs` : "Every design";
  table(
    "results",
    title,
    "Coverage and width are those of the 90% intervals; bias and rmse are those of the posterior mean.",
    [header, ...designs.flatMap(rowsOf)],
  );
}

reports.calibrate = ({ designs: given, design_count: count }) => {
  const truths = [...new Set(given.map((design) => design.truth))];
  const nameOf = ({ n, truth }) => `${truths.length > 1 ? `truth ${truths.indexOf(truth) + 1}, ` : ""}n = ${commas(n)}`;
  const designs = given.map((design) => ({
    ...design,
    name: nameOf(design),
    parameters: sortedBy(design.parameters, (p) => firstIndex(p.name) + 1 || Infinity),
  }));
  const rankFigures = () => {
    heading("Ranks");
    sortedBy(designs, (design) => design.calibrated !== false)
      .slice(0, MOST_RANK_FIGURES)
      .forEach(calibrationRanksFigure);
  };
  if (!truths[0]) rankFigures();
  heading("Coverage, bias and width");
  table(
    "designs",
    "Designs",
    "A replicate that did not converge still counts; one that failed gave no draws to count.",
    [
      ["design", "true values", "replicates", "not converged", "failed"],
      ...designs.map((d) => [
        d.name,
        d.truth || "drawn from the prior",
        ...[d.replicates, d.unconverged, d.failed].map(commas),
      ]),
    ],
  );
  const within = (value, se) => [value - 2 * se, value, value + 2 * se];
  const coverages = designs.flatMap((design) =>
    design.parameters.filter((p) => finite(p.coverage)).flatMap((p) => within(p.coverage, p.coverage_se)),
  );
  designsFigure(designs, {
    id: "coverage",
    title: "Coverage of the 90% intervals",
    caption:
      "Each dot is the share of intervals that held the truth, with two standard errors; left of the dashed line they are overconfident.",
    interval: (p) => within(p.coverage, p.coverage_se),
    reference: 0.9,
    axis: { domain: [Math.min(0.8, ...coverages) - 0.01, 1.005], format: d3.format(".0%") },
  });
  designsFigure(designs, {
    id: "bias",
    title: "Bias of the posterior mean",
    caption: "Each dot is the mean error, with two standard errors; it should close on the dashed zero as n grows.",
    interval: (p) => within(p.bias, p.bias_se),
    reference: 0,
  });
  designsFigure(designs, {
    id: "width",
    title: "Width of the 90% intervals",
    caption: "Shorter is more precise: four times the data should halve the width.",
    interval: (p) => [0, p.width, p.width],
    axis: { zero: true },
  });
  calibrationTable(designs, count);
  if (truths[0]) rankFigures();
};
