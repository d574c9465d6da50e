// The report of a benchmark: for each setting that was swept, a figure of how the rates and the memory scale.

const SWEEPS = {
  chains: "chains",
  n: "rows, n",
  k: "components, K",
  family: "family",
  precision: "precision",
  threads: "threads",
  device: "device",
};
const alone = (value) => [value, value, value];

// Each gives [least, median, most] over the repeats.
const MEASURES = [
  { name: "steps a second", of: (row) => row.steps, format: compact },
  { name: "observations a second", of: (row) => row.observations, format: compact },
  { name: "share of the limit", of: (row) => alone(row.limit_share), format: percent, linear: true },
  { name: "effective samples a second", of: (row) => row.ess, format: compact, fitted: true },
  { name: "seconds for a fit", of: (row) => row.fit_seconds, format: d3.format(".2~r"), fitted: true },
  { name: "peak memory", of: (row) => alone(row.memory), format: (bytes) => `${compact(bytes)}B` },
];

function scalingPanel(sweep, rows, { name, of, format, linear, fitted }) {
  const xs = rows.map((row) => row.settings[sweep]);
  const medians = rows.map((row) => of(row)[1]);
  const [low, high] = d3.extent(rows.flatMap(of));
  // A flat line should look flat, so a logarithmic axis spans a factor of four at least.
  const room = Math.max(1.2, Math.sqrt((4 * low) / high));
  return {
    title: name,
    x: { label: SWEEPS[sweep], log: true, ticks: xs.length <= 7 && d3.max(xs) < 100 ? xs : undefined },
    y: linear ? { domain: [0, Math.max(1, high)], format } : { log: true, domain: [low / room, high * room], format },
    marks: [
      line(xs, medians, { stroke: BLUE }),
      segments(
        rows.map((row, i) => [xs[i], of(row)[0], xs[i], of(row)[2]]),
        { stroke: BLUE },
      ),
      dots(xs, medians, BLUE),
      fitted &&
        rings(
          xs,
          medians.map((median, i) => (rows[i].converged ? null : median)),
          ALARM,
        ),
    ],
  };
}

function choicePanel(sweep, rows, { name, of, format, fitted }, place) {
  const beside = { "text-anchor": "start", dx: 5, dy: 4 };
  const marksOf = (row, i) => {
    const [least, median, most] = of(row);
    return (
      finite(median) && [
        boxes([[0, i - 0.34, median, i + 0.34]], { fill: fitted && !row.converged ? ALARM : BLUE }),
        segments([[least, i, most, i]]),
        label(most, i, format(median), beside),
      ]
    );
  };
  return {
    title: name,
    x: { zero: true, headroom: 0.25, hidden: true },
    y: { names: rows.map((row) => row.settings[sweep]), hidden: place % 3 > 0 },
    marks: rows.map(marksOf),
  };
}

function sweepFigure([sweep, rows]) {
  const numeric = finite(rows[0].settings[sweep]);
  const ordered = numeric ? sortedBy(rows, (row) => row.settings[sweep]) : rows;
  // A long data set gets fewer chains, so another setting may vary too.
  const settingText = (name) => {
    const values = [...new Set(ordered.map((row) => row.settings[name]))].map((value) =>
      finite(value) ? commas(value) : value,
    );
    return `${name} = ${values[0]}${values.length > 1 ? ` to ${values.pop()}` : ""}`;
  };
  const others = Object.keys(SWEEPS).filter((name) => name !== sweep);
  const measured = MEASURES.filter((measure) => rows.some((row) => measure.of(row)[1] > 0));
  if (!measured.length) return;
  figure({
    id: `sweep-${sweep}`,
    title: `By ${SWEEPS[sweep]}`,
    caption: `Medians, with whiskers from the slowest repeat to the fastest, at ${others.map(settingText).join(", ")}.`,
    legend: [
      rows.some((row) => finite(row.fit_seconds[1]) && !row.converged) && {
        text: "the fit did not converge",
        dot: ALARM,
        hollow: numeric,
      },
    ],
    columns: 3,
    height: numeric ? 130 : 22 * rows.length,
    panels: measured.map((measure, place) => (numeric ? scalingPanel : choicePanel)(sweep, ordered, measure, place)),
  });
}

reports.bench = ({ rows }) => {
  heading("Scaling");
  groupsOf(rows, (row) => row.sweep).forEach(sweepFigure);
  heading("Every case");
  const cellsOf = (row) => MEASURES.map(({ of, format }) => (finite(of(row)[1]) ? format(of(row)[1]) : "-"));
  const caption =
    "Steps and observations are those of plain Metropolis without compression; effective samples and seconds are those of a whole default fit.";
  table("cases", "Medians", caption, [
    ["case", ...MEASURES.map((measure) => measure.name), "note"],
    ...rows.map((row) => [`${row.sweep} = ${row.settings[row.sweep]}`, ...cellsOf(row), row.note]),
  ]);
};
