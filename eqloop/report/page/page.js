"use strict";
// All text goes in through text nodes, so nothing from the user's file is ever read as markup.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const state = { nest: null, original: null, selected: null, sort: "cost", descending: false };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("plot").namespaceURI, tag), attributes, children);

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const figure = (value) => (value >= 1e15 ? value.toExponential(2) : compact.format(value));
const whole = (value) => value.toLocaleString("en");
const ratio = (value) => (value === null ? "–" : `${value.toFixed(2)}×`);
function duration(seconds) {
  if (seconds === null) return "–";
  const [unit, size] = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]].find(([, size]) => seconds >= size) ?? ["ns", 1e-9];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}
const gain = (before, after) => (before && after ? before / after : null);
// A long schedule wraps between its steps.
const steps = (schedule) => schedule.split(/(?<=;) /).flatMap((step) => [html("code", {}, step), " "]);
const isTimed = () => state.nest.variants.some((variant) => variant.seconds !== null);

// What the horizontal axis can show.
const SIZE = { key: "size", title: "Size", axis: "size in ops", unit: "ops", value: (v) => v.size, show: String };
const extents = () => [
  SIZE,
  ...state.nest.weights.map(({ name, limit }, at) => ({
    key: `weight ${at}`, title: name, axis: name, unit: name, limit, value: (v) => v.weights[at], show: whole,
  })),
];
const extent = () => extents()[byId("against").selectedIndex];

const allColumns = () => [
  { key: "seconds", title: "Time", timed: true, value: (v) => v.seconds, show: duration },
  { key: "measured", title: "Speed-up", timed: true, value: (v) => gain(state.nest.untouched, v.seconds), show: ratio },
  { key: "cost", title: "Cost", value: (v) => v.cost, show: figure },
  { key: "estimated", title: "Est. speed-up", value: (v) => gain(state.original.cost, v.cost), show: ratio },
  ...extents(),
  { key: "schedule", title: "Schedule", value: (v) => v.schedule, show: (text) => html("span", {}, ...steps(text)) },
];

// The plot

function logScale(values, from, to) {
  const logs = values.map((value) => Math.log10(Math.max(value, 1e-12)));
  const [least, most] = [Math.min(...logs), Math.max(...logs)];
  const margin = Math.max((most - least) * 0.06, 0.05);
  const [low, high] = [least - margin, most + margin];
  const span = high - low;
  const multiples = span > 3 ? [1] : span > 1 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power += Math.ceil(span / 8)) {
    ticks.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  return {
    at: (value) => from + ((Math.log10(Math.max(value, 1e-12)) - low) / span) * (to - from),
    ticks: ticks.filter((tick) => tick >= 10 ** low && tick <= 10 ** high),
  };
}

// For weights, which can be 0.
function linearScale(values, from, to) {
  const most = Math.max(...values) * 1.05 || 1;
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * [1, 2, 5, 10].find((multiple) => most / (power * multiple) <= 9);
  return {
    at: (value) => from + ((value + most * 0.03) / (most * 1.03)) * (to - from),
    ticks: Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => at * step),
  };
}

// The front of the measure on the vertical axis, from the left.
function frontOf(variants, key) {
  const { value } = extent();
  const front = [];
  for (const variant of variants.filter((v) => v.fits).sort((a, b) => value(a) - value(b) || a[key] - b[key])) {
    if (!front.length || variant[key] < front.at(-1)[key]) front.push(variant);
  }
  return front;
}

function drawPlot(front) {
  const key = byId("measure").value;
  const [show, title] = key === "cost" ? [figure, "estimated cost in cycles"] : [duration, "measured time"];
  const points = state.nest.variants.filter((variant) => variant[key] !== null);
  const [left, right, top, bottom] = [66, 510, 10, 330];
  const across = extent();
  const limits = [across.limit].filter(Number.isFinite);
  const x = (across === SIZE ? logScale : linearScale)([...points.map(across.value), ...limits], left, right);
  const along = (variant) => x.at(across.value(variant));
  const y = logScale(points.map((v) => v[key] || 1), bottom, top);
  const height = (variant) => y.at(variant[key] || 1);
  const stairs = front.map((v, at) => (at ? `H${along(v)}V${height(v)}` : `M${along(v)} ${height(v)}`));
  const layer = (v) => 4 * (v === state.selected) + 2 * v.original + front.includes(v);
  const dot = (variant) => {
    const kinds = { front: front.includes(variant), original: variant.original, selected: variant === state.selected };
    const names = Object.keys(kinds).filter((name) => kinds[name]);
    const tip = svg("title", {}, `${variant.schedule}\n${show(variant[key])}, ${across.value(variant)} ${across.unit}`);
    const place = { cx: along(variant), cy: height(variant), r: names.length ? 5.5 : 4, class: names.join(" ") };
    const circle = svg("circle", place, tip);
    circle.onclick = () => {
      select(variant);
      document.querySelector("tr.selected").scrollIntoView({ block: "nearest" });
    };
    return circle;
  };
  byId("plot").replaceChildren(
    ...x.ticks.flatMap((tick) => [
      svg("line", { x1: x.at(tick), x2: x.at(tick), y1: top, y2: bottom }),
      svg("text", { x: x.at(tick), y: bottom + 15, "text-anchor": "middle" }, figure(tick)),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("line", { x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, show(tick)),
    ]),
    svg("text", { x: (left + right) / 2, y: bottom + 34, "text-anchor": "middle" }, across.axis),
    svg("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, title),
    ...limits.flatMap((limit) => [
      svg("line", { x1: x.at(limit), x2: x.at(limit), y1: top, y2: bottom, class: "limit" }),
      svg("text", { x: x.at(limit) - 5, y: top + 12, "text-anchor": "end" }, `at most ${whole(limit)}`),
    ]),
    svg("path", { d: stairs.join("") }),
    ...points.sort((a, b) => layer(a) - layer(b)).map(dot),
  );
}

// The table

function heading(column) {
  const button = html("button", {}, column.title);
  button.onclick = () => {
    state.descending = state.sort === column.key && !state.descending;
    state.sort = column.key;
    draw();
    document.querySelector("th[aria-sort] button").focus();
  };
  const order = state.descending ? "descending" : "ascending";
  return html("th", state.sort === column.key ? { "aria-sort": order } : {}, button);
}

function drawTable(front) {
  const columns = allColumns().filter((column) => !column.timed || isTimed());
  const { value } = columns.find((column) => column.key === state.sort);
  const direction = state.descending ? -1 : 1;
  const compare = (a, b) => (a === null) - (b === null) || direction * ((a > b) - (a < b));
  const row = (variant) => {
    const cells = columns.map((column) => html("td", {}, column.show(column.value(variant))));
    if (front.includes(variant)) cells.at(-1).append(" ", html("span", { class: "tag front" }, "front"));
    for (const label of variant.labels) cells.at(-1).append(" ", html("span", { class: "tag" }, label));
    const node = html("tr", { tabindex: 0, class: variant === state.selected ? "selected" : "" }, ...cells);
    node.onclick = () => {
      select(variant);
      document.querySelector("tr.selected").focus({ preventScroll: true });
    };
    node.onkeydown = (event) => event.key === "Enter" && node.click();
    return node;
  };
  byId("variants").tHead.replaceChildren(html("tr", {}, ...columns.map(heading)));
  const sorted = [...state.nest.variants].sort((a, b) => compare(value(a), value(b)));
  byId("variants").tBodies[0].replaceChildren(...sorted.map(row));
}

// The selected variant

function showCode(id, code) {
  const kind = (token) => ({ "/": "comment", "%": "value", '"': "string" })[token[0]] ?? "op";
  const parts = code.split(/("(?:[^"\\\n]|\\.)*"|\/\/.*|%[\w$.#-]+|\b[a-z_]\w*\.[\w.]+)/);
  byId(id).replaceChildren(...parts.map((part, at) => (at % 2 ? html("span", { class: kind(part) }, part) : part)));
}

// Constants and overlap checks can fill the pane, so it opens just above the first loop.
function scrollToLoop(pane) {
  const loop = [...pane.querySelectorAll(".op")].find((op) => /\.(for|parallel)$/.test(op.textContent));
  const top = loop ? loop.offsetTop : 0;
  pane.scrollTop = top > pane.clientHeight / 4 ? top - 3 * loop.offsetHeight : 0;
}

function drawDetail() {
  const names = Object.keys(state.selected.terms);
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const figures = (v) => [...names.map((name) => v.terms[name]), v.cost].map((value) => figure(Math.round(value)));
  byId("schedule").textContent = state.selected.schedule;
  byId("proof").textContent = state.selected.proof && `This schedule is ${state.selected.proof}.`;
  byId("terms").tHead.replaceChildren(row("th", ["cycles", ...names.map((name) => name.replace("_", " ")), "total"]));
  byId("terms").tBodies[0].replaceChildren(
    row("td", ["original", ...figures(state.original)]),
    row("td", ["this variant", ...figures(state.selected)]),
  );
  byId("path").textContent = whole(Math.round(state.selected.path));
  byId("ops").tHead.replaceChildren(row("th", ["op", "in the code", "executed"]));
  byId("ops").tBodies[0].replaceChildren(...state.selected.ops.map(([op, ...n]) => row("td", [op, ...n.map(whole)])));
  showCode("before", state.original.code);
  showCode("after", state.selected.code);
  scrollToLoop(byId("after"));
}

// The page

function draw() {
  const key = byId("measure").value;
  const front = frontOf(state.nest.variants.filter((variant) => variant[key] !== null), key);
  drawPlot(front);
  drawTable(front);
}

function select(variant) {
  state.selected = variant;
  draw();
  drawDetail();
}

const nestTitle = (nest) => `@${nest.function}, line ${nest.line}`;
const showNotes = (notes) => byId("notes").replaceChildren(...notes.map((note) => html("li", {}, note)));

function showNest(nest) {
  Object.assign(state, { nest, original: nest.variants.find((variant) => variant.original), descending: false });
  state.sort = byId("measure").value = isTimed() ? "seconds" : "cost";
  byId("measure").hidden = !isTimed();
  byId("against").replaceChildren(...extents().map(({ axis }) => html("option", {}, `against ${axis}`)));
  byId("against").selectedIndex = 1 + nest.weights.findIndex((weight) => weight.first);
  byId("against").hidden = !nest.weights.length;
  byId("summary").replaceChildren(html("b", {}, nestTitle(nest)), `: ${nest.summary}`);
  showNotes([...nest.notes, ...report.remarks]);
  select(nest.variants[0]);
}

document.title = `${report.file} – eqloop`;
byId("file").textContent = report.file;
byId("nests").append(...report.nests.map((nest) => html("option", {}, nestTitle(nest))));
byId("nests").onchange = () => showNest(report.nests[byId("nests").selectedIndex]);
byId("measure").onchange = byId("against").onchange = draw;
byId("picker").hidden = report.nests.length < 2;
byId("nest").hidden = !report.nests.length;
if (report.nests.length) {
  showNest(report.nests[0]);
} else {
  byId("summary").textContent = "There is no loop nest to show.";
  showNotes(report.remarks);
}
