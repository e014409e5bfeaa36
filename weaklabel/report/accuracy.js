// One name's precision-recall curve and figures.

const PLOT = { left: 36, top: 8, width: 200, height: 140 };
const plotX = (recall) => PLOT.left + recall * PLOT.width;
const plotY = (precision) => PLOT.top + (1 - precision) * PLOT.height;

function curvePlot({ name, curve, known, present, said, hits }) {
  // Steps, so that the area under the line is the average precision.
  const steps = curve.slice(1).map(([recall, precision]) => `V${plotY(precision)}H${plotX(recall)}`).join("");
  const line = `M${plotX(0)},${plotY(curve[1][1])}${steps}`;
  const across = (precision) => `M${plotX(0)},${plotY(precision)}H${plotX(1)}`;
  const ticks = [0, 0.5, 1].flatMap((tick) => [
    shape("path", { class: "grid", d: across(tick) }),
    shape("text", { x: plotX(0) - 5, y: plotY(tick) + 3, "text-anchor": "end" }, String(tick)),
    shape("text", { x: plotX(tick), y: plotY(0) + 13, "text-anchor": "middle" }, String(tick)),
  ]);
  return shape(
    "svg",
    { viewBox: "0 0 246 178", role: "img", "aria-label": `Precision against recall for ${nameOf(name)}` },
    ticks,
    shape("text", { x: plotX(0.5), y: 175, "text-anchor": "middle" }, "recall"),
    shape("text", { transform: `translate(8,${plotY(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "precision"),
    shape("path", { class: "area", d: `${line}V${plotY(0)}H${plotX(0)}Z` }),
    shape("path", { class: "chance", d: across(present / known) }),
    shape("path", { class: "line", d: line }),
    said && shape("circle", { cx: plotX(hits / present), cy: plotY(hits / said), r: 4 }),
  );
}

function curveCard(result) {
  const { name, ap, present, said, hits } = result;
  return element(
    "figure",
    { class: "curve", style: { "--colour": colourOf(name) } },
    element("h2", {}, chip(name, { onclick: () => searchFor(name) }), element("span", {}, `AP ${percent(ap)}`)),
    curvePlot(result),
    element("figcaption", {}, `Finds ${hits} of ${present}, with ${counted(said - hits, "false alarm")}`),
  );
}
