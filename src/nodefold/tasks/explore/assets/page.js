"use strict";
// Users' text reaches the page only through textContent and the canvas, so it is never read as markup.

const MOST_MATCHES = 12, MOST_NAMED = 150, MOST_ROUND = 20000, LONGEST_NAME = 32, INK = "#1d2229";

const element = (id) => document.getElementById(id);
const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
const counted = (number) => number.toLocaleString("en");

const data = JSON.parse(element("data").textContent);
const names = data.names ?? data.ids;
const positions = unpack(data.positions, Float32Array);
const captionOf = unpack(data.captionOf, Uint32Array);
const neighbours = unpack(data.neighbours, Uint32Array);
const thousandths = unpack(data.thousandths, Int16Array);
const perNode = neighbours.length / names.length;
const groups = data.groups.map((group) => ({ ...group, rows: unpack(group.rows, Uint32Array) }));
const groupOf = new Array(names.length);
for (const group of groups) for (const row of group.rows) groupOf[row] = group;

const canvas = element("map"), pen = canvas.getContext("2d");
const view = { x: 0, y: 0, zoom: 1, width: 0, height: 0 };
let chosen = -1, onlyGroup = null, matches = [], drag = null, drawPending = false;

// Geometry

const scale = () => 0.88 * Math.min(view.width, view.height) * view.zoom;
const xOf = (row) => view.width / 2 + (positions[2 * row] - view.x) * scale();
const yOf = (row) => view.height / 2 - (positions[2 * row + 1] - view.y) * scale();
const inView = (row) => xOf(row) >= 0 && xOf(row) <= view.width && yOf(row) >= 0 && yOf(row) <= view.height;
const neighboursOf = (row) => [...neighbours.subarray(row * perNode, (row + 1) * perNode)];

function rowAt(x, y) {
  let best = -1, least = 12 ** 2;
  for (const row of onlyGroup?.rows ?? names.keys()) {
    const distance = (xOf(row) - x) ** 2 + (yOf(row) - y) ** 2;
    if (distance < least) [best, least] = [row, distance];
  }
  return best;
}

function pan(right, down) {
  view.x -= right / scale();
  view.y += down / scale();
  redraw();
}

function zoom(factor, x = view.width / 2, y = view.height / 2) {
  pan(view.width / 2 - x, view.height / 2 - y);
  view.zoom = Math.min(5000, Math.max(0.5, view.zoom * factor));
  pan(x - view.width / 2, y - view.height / 2);
}

// Drawing

function redraw() {
  if (!drawPending) requestAnimationFrame(draw);
  drawPending = true;
}

function draw() {
  drawPending = false;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  const visible = groups.map((group) => group.rows.filter(inView));
  const count = visible.reduce((sum, rows) => sum + rows.length, 0);
  const radius = Math.min(6, Math.max(0.8, 130 / Math.sqrt(count)));
  for (let index = groups.length - 1; index >= 0; index--) {
    const faded = matches.length || (onlyGroup && onlyGroup !== groups[index]);
    pen.globalAlpha = faded ? 0.12 : 0.85;
    drawDots(visible[index], groups[index].colour, radius, count <= MOST_ROUND);
  }
  pen.globalAlpha = 1;
  const near = chosen < 0 ? [] : [chosen, ...neighboursOf(chosen)];
  drawSpokes(near);
  for (const row of matches) drawDots([row], groupOf[row].colour, radius + 1, matches.length <= MOST_ROUND);
  for (const row of near) drawRinged(row, radius + (row === chosen ? 4 : 2));
  const others = count <= MOST_NAMED ? visible.flatMap((rows) => [...rows]) : [];
  drawNames([...near, ...matches.slice(0, MOST_MATCHES), ...others], radius + 5);
}

// Squares are several times quicker to draw, and at a pixel or two they look the same.
function drawDots(rows, colour, radius, round) {
  pen.fillStyle = colour;
  for (const row of rows) {
    if (round) {
      pen.beginPath();
      pen.arc(xOf(row), yOf(row), radius, 0, 2 * Math.PI);
      pen.fill();
    } else pen.fillRect(xOf(row) - radius, yOf(row) - radius, 2 * radius, 2 * radius);
  }
}

function drawRinged(row, radius) {
  drawDots([row], INK, radius + 1, true);
  drawDots([row], groupOf[row].colour, radius - 0.5, true);
}

function drawSpokes(rows) {
  Object.assign(pen, { strokeStyle: "#7b838f", lineWidth: 1 });
  pen.beginPath();
  for (const row of rows) {
    pen.moveTo(xOf(chosen), yOf(chosen));
    pen.lineTo(xOf(row), yOf(row));
  }
  pen.stroke();
}

// Earlier rows win where names would overlap.
function drawNames(rows, offset) {
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: INK, strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
  const taken = [];
  for (const row of rows) {
    const text = names[row].length > LONGEST_NAME ? names[row].slice(0, LONGEST_NAME - 1) + "…" : names[row];
    const width = pen.measureText(text).width, fits = xOf(row) + offset + width <= view.width;
    const left = xOf(row) + (fits ? offset : -offset - width), right = left + width, y = yOf(row) + 4;
    if (taken.some((box) => left < box.right && box.left < right && Math.abs(box.y - y) < 13)) continue;
    taken.push({ left, right, y });
    pen.strokeText(text, left, y);
    pen.fillText(text, left, y);
  }
}

// The side panel

function line(colour, text, figure, action) {
  const part = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  const button = Object.assign(document.createElement("button"), { className: "line", title: text, onclick: action });
  button.append(part("dot", ""), part("text", text), part("figure", figure));
  button.firstChild.style.background = colour;
  return button;
}

const nodeLine = (row, figure = "") => line(groupOf[row].colour, names[row], figure, () => choose(row));
const about = (row) => [names[row] !== data.ids[row] && data.ids[row], data.captions[captionOf[row]]].filter(Boolean).join(" · ");

function choose(row) {
  chosen = row;
  element("chosen").hidden = row < 0;
  if (row >= 0) {
    element("search").value = "";
    search();
    element("name").textContent = names[row];
    element("about").textContent = about(row);
    const cosine = (rank) => (thousandths[row * perNode + rank] / 1000).toFixed(3);
    element("neighbours").replaceChildren(...neighboursOf(row).map((other, rank) => nodeLine(other, cosine(rank))));
    if (!inView(row)) pan(view.width / 2 - xOf(row), view.height / 2 - yOf(row));
  }
  redraw();
}

// Exact matches come first, so that Enter on "7" does not choose "17".
function search() {
  const query = element("search").value.trim().toLowerCase(), exact = [], partial = [];
  for (const row of query ? names.keys() : []) {
    const name = names[row].toLowerCase(), id = data.ids[row].toLowerCase();
    if (name === query || id === query) exact.push(row);
    else if (name.includes(query) || id.includes(query)) partial.push(row);
  }
  matches = exact.concat(partial);
  element("found").textContent = query && `${counted(matches.length)} found`;
  element("matches").replaceChildren(...matches.slice(0, MOST_MATCHES).map((row) => nodeLine(row)));
  redraw();
}

function toggleGroup(group) {
  onlyGroup = onlyGroup === group ? null : group;
  groups.forEach((each, index) => element("legend").children[index].setAttribute("aria-pressed", each === onlyGroup));
  redraw();
}

function hover(x, y) {
  const row = rowAt(x, y), tip = element("tip");
  tip.hidden = row < 0;
  canvas.style.cursor = row < 0 ? "" : "pointer";
  if (row < 0) return;
  tip.textContent = `${names[row]}\n${about(row)}`;
  tip.style.left = "0"; // It is measured at its natural width, away from the right edge.
  tip.style.left = `${Math.min(x + 12, view.width - tip.offsetWidth - 2)}px`;
  tip.style.top = `${Math.min(y + 12, view.height - tip.offsetHeight)}px`;
}

// Events

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, y: event.offsetY, travelled: 0 };
};
canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
  if (!drag) return hover(x, y);
  element("tip").hidden = true;
  pan(x - drag.x, y - drag.y);
  drag = { x, y, travelled: drag.travelled + Math.hypot(x - drag.x, y - drag.y) };
};
canvas.onpointerup = (event) => {
  if (drag?.travelled < 5) choose(rowAt(event.offsetX, event.offsetY));
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.onpointerleave = () => (element("tip").hidden = true);
canvas.onwheel = (event) => {
  event.preventDefault();
  element("tip").hidden = true;
  zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
};
element("closer").onclick = () => zoom(2);
element("farther").onclick = () => zoom(0.5);
element("whole").onclick = () => {
  Object.assign(view, { x: 0, y: 0, zoom: 1 });
  redraw();
};
element("search").oninput = search;
element("search").onkeydown = (event) => {
  if (event.key === "Enter" && matches.length) choose(matches[0]);
};
new ResizeObserver(() => {
  Object.assign(view, { width: canvas.clientWidth, height: canvas.clientHeight });
  Object.assign(canvas, { width: view.width * devicePixelRatio, height: view.height * devicePixelRatio });
  draw();
}).observe(canvas);

document.title = element("title").textContent = data.title;
element("notes").textContent = data.notes.join(" ");
element("legend").append(...groups.map((group) => line(group.colour, group.name, counted(group.rows.length), () => toggleGroup(group))));
