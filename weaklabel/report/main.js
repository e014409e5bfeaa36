// The views, the search and the paging. Only one page of results is ever in the document.

const PAGE_SIZE = 24;
const FILTERS_SHOWN = 30;
const scoredVideos = data.videos.slice(0, data.scored);
const unread = scoredVideos.filter((video) => !video.scores);
const modelNames = [...(scoredVideos.find((video) => video.scores)?.scores.keys() ?? [])];
const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
const foldedNames = modelNames.map((name) => fold(nameOf(name)));
const timesPredicted = modelNames.map(() => 0);
for (const video of scoredVideos) for (const name of video.predicted ?? []) timesPredicted[name] += 1;

// Each term is the names that it matches, or else a part of a file's name.
function parseQuery(query) {
  const terms = foldedNames.includes(fold(query)) ? [query] : query.split(";");
  return terms.map(fold).filter(Boolean).map((text) => {
    const exact = modelNames.filter((name) => foldedNames[name] === text);
    return { text, names: exact.length ? exact : modelNames.filter((name) => foldedNames[name].includes(text)) };
  });
}

function searchResults() {
  const terms = parseQuery(byId("search").value);
  const tags = terms.filter(({ names }) => names.length);
  const words = terms.filter(({ names }) => !names.length);
  const asked = [...new Set(tags.flatMap(({ names }) => names))];
  let videos = scoredVideos.filter((video) => words.every(({ text }) => fold(video.label).includes(text)));
  let status = counted(videos.length, "video");
  if (tags.length) {
    const rank = ({ scores }) => Math.min(...tags.map(({ names }) => Math.max(...names.map((n) => scores[n]))));
    const ranked = videos.filter((video) => video.scores).map((video) => [rank(video), video]);
    videos = ranked.sort((a, b) => b[0] - a[0]).map(([, video]) => video);
    const has = (video) => tags.every(({ names }) => names.some((name) => video.predicted.includes(name)));
    const wanted = tags.map(({ names }) => names.slice(0, 4).map(nameOf).join(" or ")).join(" and ");
    status = `${counted(videos.length, "video")} ranked by ${wanted}; predicted in ${videos.filter(has).length}`;
  }
  showFilters(asked);
  const draw = (video) => card(video, asked.slice(0, LANES_A_CARD));
  return { items: videos, draw, status, empty: "No tag or file name matches." };
}

function showFilters(asked) {
  const common = [...modelNames].sort((a, b) => timesPredicted[b] - timesPredicted[a]);
  const shown = [...new Set([...asked, ...common])].slice(0, FILTERS_SHOWN).sort((a, b) => a - b);
  const filter = (name) => {
    const pressed = asked.includes(name);
    const onclick = () => searchFor(pressed && asked.length === 1 ? null : name);
    return chip(name, { "aria-pressed": pressed, onclick }, element("b", {}, String(timesPredicted[name])));
  };
  byId("filters").replaceChildren(...shown.map(filter));
}

const VIEWS = {
  Videos: searchResults,
  Accuracy: data.accuracy && (() => ({
    items: [...data.accuracy].sort((a, b) => a.ap - b.ap),
    draw: curveCard,
    status: "Weakest first. The dot is the model's threshold, and the dashed line is chance.",
    empty: "The labels mark none of the model's tags as present.",
  })),
  Mistakes: data.mistakes && (() => ({
    items: data.mistakes,
    draw: mistakeCard,
    status: "The worst wrong predictions, surest first.",
    empty: "Every prediction agrees with the labels.",
  })),
  "Suspect labels": data.suspects && (() => ({
    items: data.suspects,
    draw: mistakeCard,
    status: "Training labels that a model which did not see the video firmly disagrees with.",
    empty: "No training label looks wrong.",
  })),
  Unreadable: unread.length && (() => ({
    items: unread,
    draw: (video) => card(video, []),
    status: "These videos have no scores.",
  })),
};

function pager(view, page, total) {
  if (total <= PAGE_SIZE) return [];
  const turn = (text, to) => {
    const button = element("button", { onclick: () => (show(view, to), scrollTo(0, 0)) }, text);
    return Object.assign(button, { disabled: to < 0 || to * PAGE_SIZE >= total });
  };
  const pages = Math.ceil(total / PAGE_SIZE);
  const choices = Array.from({ length: pages }, (_, n) => new Option(`Page ${n + 1} of ${pages}`, n, false, n === page));
  const menu = element("select", { "aria-label": "Page" }, choices);
  menu.onchange = () => (show(view, Number(menu.value)), scrollTo(0, 0));
  return [turn("Previous", page - 1), menu, turn("Next", page + 1)];
}

function show(view, page = 0) {
  const { items, draw, status, empty } = VIEWS[view]();
  document.body.dataset.view = view;
  if (view === "Accuracy") media.pause();
  for (const tab of byId("tabs").children) tab.setAttribute("aria-current", tab.dataset.view === view);
  byId("status").textContent = status;
  const drawn = items.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(draw);
  byId("list").replaceChildren(...(drawn.length ? drawn : [element("p", { class: "empty" }, empty)]));
  for (const place of document.querySelectorAll(".pager")) place.replaceChildren(...pager(view, page, items.length));
}

function searchFor(name) {
  byId("search").value = name === null ? "" : nameOf(name);
  show("Videos");
}

function summary() {
  const segments = scoredVideos.reduce((sum, video) => sum + video.segments.length, 0);
  const counts = { videos: scoredVideos.length, tags: modelNames.length, segments };
  const figures = Object.entries(counts).map(([name, count]) => [name, count.toLocaleString("en")]);
  for (const [kind, word] of Object.entries({ action: "tag", role: "role", event: "event" })) {
    const rated = (data.accuracy ?? []).filter(({ name }) => data.names[name].kind === kind);
    if (rated.length) figures.push([`${word} mAP`, percent(mean(rated.map(({ ap }) => ap)))]);
  }
  return figures.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
}

byId("summary").append(...summary());
for (const view of Object.keys(VIEWS).filter((name) => VIEWS[name])) {
  byId("tabs").append(element("button", { "data-view": view, onclick: () => show(view) }, view));
}
byId("search").addEventListener("input", () => show("Videos"));
show("Videos");
const opening = scoredVideos.find((video) => video.segments.length) ?? scoredVideos.find((video) => video.scores);
if (opening) {
  const [best] = opening.segments;
  cue(opening, best ? (best.start + best.end) / 2 : 0);
} else {
  showNotice("There is no video to play.");
}
