// Numbers and names as the figures write them, and the colours that they share.

const INK = "#1d2126";
const MUTED = "#59616b";
const PALE = "#d3d8de";
const ALARM = "#c24e00";

// Okabe and Ito's colours less their yellow, and two of Tol's; neighbours also differ in lightness.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#332288", "#d55e00", "#56b4e9", "#882255"];
const DASHES = [null, "7 3", "2 2", "7 2 2 2"];
const BLUE = PALETTE[0];

/** The colour of a component, a start or a scenario. Grey stands for none. */
const colourOf = (index) => (index >= 0 ? PALETTE[index % PALETTE.length] : MUTED);

/** A line's style. Past the palette's end, colours come round again under a new dash. */
const strokeOf = (index) => ({
  stroke: colourOf(index),
  "stroke-dasharray": DASHES[Math.floor(index / PALETTE.length) % DASHES.length],
});

/** JSON has null for a number that could not be computed. */
const finite = (value) => typeof value === "number" && isFinite(value);

const commas = d3.format(",");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

/** Never rounds to 0% or 100% what is not. */
function percent(share) {
  if (!finite(share)) return "unknown";
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return d3.format(share < 0.1 || share > 0.99 ? ".1~%" : ".0%")(share);
}

/** Digits that tell ticks `step` apart, whatever the data's offset and units. */
function tickFormat(step, largest) {
  if (largest >= 1e-3 && step < 1e6) return d3.format(`${largest >= 1e4 ? "," : ""}.${d3.precisionFixed(step)}f`);
  const digits = Math.max(0, d3.precisionRound(step, largest + step) - 1);
  return (value) => (value === 0 ? "0" : d3.format(`.${digits}e`)(value));
}

/** One number, to a hundredth of `spread`. */
const toResolution = (value, spread) => tickFormat((spread || Math.abs(value) || 1) / 100, Math.abs(value))(value);

/** 2.5k, 40M, 1.2G; but 0.02, which "20m" would hide. */
const compact = (value) => d3.format(Math.abs(value) >= 1 ? ".3~s" : ".3~g")(value);

/** The `count + 1` edges of equal bins. */
const evenEdges = (from, to, count) => d3.range(count + 1).map((i) => from + ((to - from) * i) / count);

const sortedBy = (items, key) => [...items].sort((a, b) => d3.ascending(key(a), key(b)));

/** Pairs of a key and its items, in order of first appearance. */
const groupsOf = (items, key) =>
  [...new Set(items.map(key))].map((own) => [own, items.filter((item) => key(item) === own)]);

/** A parameter's component, as in mu[1] or mu[1,0]; NaN if it has no index. */
const firstIndex = (name) => Number((name.match(/\[(\d+)/) || [])[1]);
