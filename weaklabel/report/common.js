// What every part of the page shares. Users' text enters the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOURS = [
  "#2f6fde", "#d9730d", "#12917a", "#9450d8", "#c9418c", "#6d8f12", "#0e8fb8", "#a3692f", "#5b5fc7", "#66788a",
];

const colourOf = (name) => COLOURS[name % COLOURS.length];
const nameOf = (name) => data.names[name].name;
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  const minutes = Math.floor(tenths / 600);
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

function filled(node, { style = {}, onclick = null, ...attributes }, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  for (const [key, value] of Object.entries(style)) node.style.setProperty(key, value);
  node.onclick = onclick;
  node.append(...children.flat().filter(Boolean));
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function durationOf(video) {
  const segments = [...video.segments, ...(video.trueSegments ?? [])];
  return segments.reduce((longest, segment) => Math.max(longest, segment.end), video.duration) || 1;
}

function boxAt(boxes, seconds) {
  const next = boxes.findIndex((box) => box[0] >= seconds);
  if (next <= 0) return boxes.at(next).slice(1);
  const [before, after] = [boxes[next - 1], boxes[next]];
  const share = (seconds - before[0]) / (after[0] - before[0]);
  return [1, 2, 3, 4].map((side) => before[side] + share * (after[side] - before[side]));
}

// The boxes at one time, placed in a parent that has the picture's shape. Finds on one person share a box.
function boxesAt(video, seconds) {
  const people = [];
  const [width, height] = video.size;
  const showing = video.segments.filter(({ boxes, start, end }) => boxes && start <= seconds && seconds <= end);
  for (const segment of width ? showing : []) {
    const box = boxAt(segment.boxes, seconds);
    const near = (box[3] - box[1]) / 6;
    let person = people.find((other) => other.box.every((side, i) => Math.abs(side - box[i]) <= near));
    if (!person) people.push((person = { box, name: segment.name, words: new Set() }));
    person.words.add(nameOf(segment.name));
    if (segment.role) person.words.add(segment.role);
  }
  return people.map(({ box: [left, top, right, bottom], name, words }) => {
    const style = {
      "--colour": colourOf(name),
      left: `${(100 * left) / width}%`,
      top: `${(100 * top) / height}%`,
      width: `${(100 * (right - left)) / width}%`,
      height: `${(100 * (bottom - top)) / height}%`,
    };
    const place = top < 0.08 * height ? "box high" : "box";
    return element("span", { class: place, style }, element("span", {}, [...words].join(" · ")));
  });
}
