// One video: its stills, tags and timeline in the list, and its scores beside the player.

const LANES_A_CARD = 6;
const ROWS_A_LANE = 3;
const SCORES_SHOWN = 8;

function chip(name, attributes, ...extras) {
  const { kind } = data.names[name];
  const tag = attributes.onclick ? "button" : "span";
  return element(
    tag,
    { ...attributes, class: `chip ${attributes.class ?? ""}`, style: { "--colour": colourOf(name) } },
    kind !== "action" && element("small", {}, kind),
    element("bdi", {}, nameOf(name)),
    ...extras,
  );
}

function scoreChip(video, name) {
  const said = video.predicted.includes(name);
  const [style, mark, title] = {
    "true 1": ["", "✓", "Predicted, and labelled"],
    "true 0": ["wrong", "✗ not labelled", "Predicted, but not labelled"],
    "false 1": ["wrong faint", "✗ missed", "Labelled, but not predicted"],
  }[`${said} ${video.truth?.[name]}`] ?? (said ? ["", "", "Predicted"] : ["faint", "", "Not predicted"]);
  const score = element("b", {}, percent(video.scores[name]));
  return chip(name, { class: style, title }, score, mark && element("i", {}, mark));
}

function segmentBar(video, segment, duration, kind) {
  const { name, role, start, end, score } = segment;
  const what = role ? `${nameOf(name)} (${role})` : nameOf(name);
  const source = kind === "true" ? "labelled" : `score ${score.toFixed(2)}`;
  const title = `${what}, ${clock(start)} to ${clock(end)}, ${source}`;
  const style = { left: `${(100 * start) / duration}%`, width: `${(100 * (end - start)) / duration}%` };
  const onclick = (event) => {
    event.stopPropagation();
    play(video, start, end);
  };
  return element("button", { class: `segment ${kind}`, title, "aria-label": title, style, onclick }, role);
}

// Rows in which no segment hides another, as when two people do one thing. The best come first.
function separated(segments) {
  const rows = [[]];
  for (const segment of segments) {
    const free = rows.find((row) => row.every(({ start, end }) => end <= segment.start || segment.end <= start));
    if (free) free.push(segment);
    else if (rows.length < ROWS_A_LANE) rows.push([segment]);
    else rows.at(-1).unshift(segment);
  }
  return rows;
}

function timeline(video, first = [], limit = Infinity) {
  const duration = durationOf(video);
  const kinds = { found: video.segments, true: video.trueSegments ?? [] };
  const used = new Set([...kinds.found, ...kinds.true].map((segment) => segment.name));
  const names = [...new Set([...first.filter((name) => used.has(name)), ...used])];
  if (!names.length) return null;
  const seek = (event) => play(video, (duration * event.offsetX) / event.currentTarget.clientWidth);
  const lanes = names.slice(0, limit).flatMap((name) => {
    const rows = separated(kinds.found.filter((segment) => segment.name === name));
    const labelled = kinds.true.filter((segment) => segment.name === name);
    return rows.flatMap((row, number) => [
      element("bdi", { class: "lane-name", title: nameOf(name) }, number === 0 && nameOf(name)),
      element(
        "div",
        { class: "lane", style: { "--colour": colourOf(name) }, onclick: seek },
        row.map((segment) => segmentBar(video, segment, duration, "found")),
        number === rows.length - 1 && labelled.map((segment) => segmentBar(video, segment, duration, "true")),
      ),
    ]);
  });
  const more = names.length > limit ? `+ ${names.length - limit} more` : "";
  const ticks = [0, 0.5, 1].map((share) => element("span", {}, clock(share * duration)));
  return element(
    "div",
    { class: "timeline" },
    lanes,
    element("span", { class: "lane-name" }, more),
    element("div", { class: "axis" }, ticks),
  );
}

function stills(video) {
  const pictures = video.stills.map(([seconds, src]) =>
    element(
      "button",
      {
        class: "still",
        title: `Play from ${clock(seconds)}`,
        onclick: () => play(video, seconds),
      },
      element("img", { src, alt: `The picture at ${clock(seconds)}` }),
      boxesAt(video, seconds),
    ),
  );
  if (!pictures.length) return element("p", { class: "no-picture" }, "No picture");
  const aspect = video.size[0] / video.size[1];
  const layout = pictures.length === 3 && aspect > 1 ? "stills mosaic" : "stills";
  return element("div", { class: layout, style: { "--aspect": aspect } }, pictures);
}

function tagChips(video, asked) {
  if (!video.scores) return element("p", { class: "problem" }, "This video could not be read.");
  const missed = [...(video.truth ?? "")].flatMap((mark, name) => (mark === "1" ? [name] : []));
  const own = [...video.predicted, ...missed].sort((a, b) => video.scores[b] - video.scores[a]);
  const names = [...new Set([...asked, ...own])];
  if (!names.length) return element("p", { class: "quiet" }, "No tag passes its threshold.");
  return element("div", { class: "chips" }, names.map((name) => scoreChip(video, name)));
}

function card(video, asked, summary = tagChips(video, asked)) {
  const title = element("button", { class: "name", onclick: () => play(video, 0) }, video.label);
  const node = element(
    "article",
    { class: video === playing.video ? "card current" : "card" },
    stills(video),
    element("div", { class: "facts" }, element("h2", {}, title), summary, timeline(video, asked, LANES_A_CARD)),
  );
  return Object.assign(node, { video });
}

function mistakeCard({ video, name, score, labelled }) {
  const sentence = element(
    "p",
    { class: "verdict" },
    labelled ? "Labelled " : "Not labelled ",
    chip(name, {}),
    labelled ? " but scores only " : " but scores ",
    element("b", {}, percent(score)),
  );
  return card(data.videos[video], [name], sentence);
}

function details(video) {
  const ranked = [...(video.scores ?? []).entries()].sort((a, b) => b[1] - a[1]).slice(0, SCORES_SHOWN);
  const rows = ranked.flatMap(([name, score]) => [
    element("bdi", { class: "lane-name", title: nameOf(name) }, nameOf(name)),
    element(
      "div",
      { class: video.predicted.includes(name) ? "meter" : "meter faint", style: { "--colour": colourOf(name) } },
      element("span", { style: { width: percent(score) } }),
    ),
    element("b", {}, percent(score)),
  ]);
  const close = () => {
    media.pause();
    byId("player").classList.remove("open");
  };
  const key = (kind, text) => element("span", {}, element("i", { class: kind }), text);
  return [
    element("h2", {}, video.label, element("button", { class: "close", onclick: close }, "Close")),
    timeline(video),
    video.trueSegments?.length && element("p", { class: "legend" }, key("found", "found"), key("true", "labelled")),
    rows.length && element("div", { class: "scores" }, rows),
  ].filter(Boolean);
}
