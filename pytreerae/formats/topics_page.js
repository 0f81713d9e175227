// The map, the lists and the filter of the topics page. Users' text is only ever set as text.
"use strict";

const LISTED = 10; // texts that a list shows at first
const MORE_LISTED = 50;
const LEAST_NAMED_SCALE = 0.42; // of the map; below this, numbers stand for the names
const LEAST_LABEL_SCALE = 0.66; // a name would be unreadable if smaller, so it is cut short
const MOST_LABEL_SCALE = 1.1;
const MOST_FITTED_SCALE = 1.4;
const LARGEST_SPACING = 60; // pixels from dot to dot, at which zooming stops
const DOT_SHARE = 0.39; // a dot's radius, of the spacing
const FADED = "#dadfe8";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const topics = data.topics;
const mapped = topics.filter((topic) => topic.island);
const map = byId("map");
const canvas = map.querySelector("canvas");
const tip = byId("tip");
const count = (number) => number.toLocaleString("en-US");

const view = { x: 0, y: 0, scale: 1, fittedScale: 1 }; // from the map's units to its pixels
let words = []; // of the filter
let chosen = null; // the topic whose list was opened last
let isDrawPending = false;

// The chart and its lists

function setUpRow(topic, number) {
  topic.number = number + 1;
  topic.row = byId("chart").children[number];
  topic.name = topic.row.querySelector(".name").textContent;
  topic.sizeCells = [...topic.row.querySelector(".size").children];
  topic.wholeSize = topic.sizeCells.map((cell) => cell.textContent);
  topic.matches = [...topic.texts.keys()];
  topic.more = Object.assign(document.createElement("button"), { className: "more" });
  topic.more.onclick = () => list(topic, topic.row.querySelectorAll("li").length + MORE_LISTED);
  topic.row.append(topic.more);
  topic.row.querySelector(".name").title = topic.name;
  topic.row.querySelector("summary").onclick = (event) => {
    event.preventDefault();
    choose(topic.row.open ? null : topic);
  };
}

function choose(topic) {
  chosen = topic;
  for (const other of topics) other.row.open = other === topic;
  if (topic) list(topic, LISTED);
  requestDraw();
}

function list(topic, length) {
  const items = topic.matches.slice(0, length).map((member) => markedItem(topic.texts[member]));
  topic.row.querySelector("ul").replaceChildren(...items);
  topic.more.hidden = topic.matches.length <= length;
  topic.more.textContent = `Show more of ${count(topic.matches.length)}`;
}

function markedItem(text) {
  const item = Object.assign(document.createElement("li"), { dir: "auto" });
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = words.length ? text.split(new RegExp(`(${escaped.join("|")})`, "i")) : [text];
  pieces.forEach((piece, place) => {
    const mark = Object.assign(document.createElement("mark"), { textContent: piece });
    item.append(place % 2 ? mark : piece);
  });
  return item;
}

// The filter keeps the texts that hold all its words.

function applyFilter() {
  words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  let best = null;
  let found = 0;
  let searched = 0;
  for (const topic of topics) {
    topic.lowered ??= topic.texts.map((text) => text.toLowerCase());
    const holdsAll = (member) => words.every((word) => topic.lowered[member].includes(word));
    topic.matches = [...topic.texts.keys()].filter(holdsAll);
    showMatches(topic);
    found += topic.matches.length;
    searched += topic.texts.length;
    if (topic.matches.length > (best?.matches.length ?? 0)) best = topic;
  }
  const summary = `${count(found)} of ${count(searched)} texts match`;
  byId("matches").textContent = words.length ? summary : "";
  choose(words.length ? best : null);
}

function showMatches(topic) {
  const found = topic.matches.length;
  const cells = words.length ? [count(found), `of ${count(topic.texts.length)}`] : topic.wholeSize;
  topic.sizeCells.forEach((cell, place) => (cell.textContent = cells[place]));
  topic.row.querySelector(".bar span").style.width = `${(100 * found) / topic.texts.length}%`;
  topic.row.hidden = found === 0;
}

// Drawing the map

function setUpLabel(topic) {
  topic.label = Object.assign(document.createElement("div"), { className: "label", dir: "auto" });
  topic.label.style.color = `color-mix(in srgb, ${topic.colour} 72%, black)`;
  topic.label.title = topic.name;
  map.append(topic.label);
}

function requestDraw() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

function draw() {
  isDrawPending = false;
  const density = window.devicePixelRatio;
  canvas.width = map.clientWidth * density;
  canvas.height = map.clientHeight * density;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  for (const topic of mapped) {
    // With a filter, every match stands out, and without one, the chosen topic does.
    const isFaded = words.length ? !topic.matches.length : chosen?.island && chosen !== topic;
    pen.globalAlpha = isFaded && !words.length ? 0.3 : 1;
    drawIsland(pen, topic);
    placeLabel(topic, Boolean(isFaded));
  }
}

function drawIsland(pen, topic) {
  const radius = DOT_SHARE * data.spacing * view.scale;
  const isFiltered = topic.matches.length < topic.texts.length;
  const areMerged = radius < 0.9; // such dots would only flicker, so the island stands for them
  const [x, y] = toPixels(topic.island.x, topic.island.y);
  if (areMerged) pen.fillStyle = isFiltered ? FADED : `${topic.colour}c0`;
  else pen.fillStyle = `${topic.colour}14`;
  fillCircle(pen, x, y, topic.island.radius * view.scale + 1);
  if (areMerged && !isFiltered) return;
  if (isFiltered && !areMerged) drawDots(pen, topic, topic.texts.keys(), radius, FADED);
  const isRare = topic.matches.length < topic.texts.length / 50;
  drawDots(pen, topic, topic.matches, Math.max(radius, isRare ? 2 : 0.6), topic.colour);
}

function drawDots(pen, topic, members, radius, colour) {
  const [width, height] = [map.clientWidth, map.clientHeight];
  pen.fillStyle = colour;
  for (const member of members) {
    const [x, y] = dotOf(topic, member);
    if (x < -radius || y < -radius || x > width + radius || y > height + radius) continue;
    fillCircle(pen, x, y, radius);
  }
}

function fillCircle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

// A name never outgrows the room that the layout gave it, so names never overlap.
function placeLabel(topic, isFaded) {
  const { island, label } = topic;
  const isNamed = view.scale >= LEAST_NAMED_SCALE;
  const readable = Math.min(Math.max(view.scale, LEAST_LABEL_SCALE), MOST_LABEL_SCALE);
  const scale = isNamed ? readable : view.scale * 1.8;
  const room = Math.min(view.scale / scale, 1.5);
  const width = island.labelWidth * room;
  // The gap under a name holds two thirds of a line more.
  label.style.webkitLineClamp = Math.max(1, Math.floor((island.labelLines + 0.7) * room));
  const [x, y] = toPixels(island.x, island.y + island.radius + 3);
  label.textContent = isNamed ? topic.name : topic.number;
  label.style.width = `${width}px`;
  label.style.transform = `translate(${x - width / 2}px, ${y}px) scale(${scale})`;
  label.classList.toggle("faded", isFaded);
}

function toPixels(x, y) {
  return [view.x + x * view.scale, view.y + y * view.scale];
}

function dotOf({ island }, member) {
  return toPixels(island.x + island.dots[2 * member], island.y + island.dots[2 * member + 1]);
}

// Moving the map

function fit() {
  const scales = [map.clientWidth / data.width, map.clientHeight / data.height, MOST_FITTED_SCALE];
  view.scale = view.fittedScale = Math.min(...scales);
  view.x = (map.clientWidth - data.width * view.scale) / 2;
  view.y = (map.clientHeight - data.height * view.scale) / 2;
  requestDraw();
}

function zoom(factor, [x, y] = [map.clientWidth / 2, map.clientHeight / 2]) {
  const scale = Math.min(view.scale * factor, LARGEST_SPACING / data.spacing);
  if (scale <= view.fittedScale) return fit();
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  requestDraw();
}

// Pointing at it

function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function topicAt(event) {
  const [x, y] = placeOf(event);
  return mapped.find(({ island, label }) => {
    const [centreX, centreY] = toPixels(island.x, island.y);
    const isOver = Math.hypot(x - centreX, y - centreY) <= island.radius * view.scale + 2;
    return isOver || event.target === label;
  });
}

// The nearest of the topic's matches, if one is near enough.
function memberAt(event, topic) {
  const [x, y] = placeOf(event);
  let nearest = null;
  let least = Math.max(8, data.spacing * view.scale * 0.7);
  for (const member of topic.matches) {
    const [dotX, dotY] = dotOf(topic, member);
    const distance = Math.hypot(x - dotX, y - dotY);
    if (distance < least) [nearest, least] = [member, distance];
  }
  return nearest;
}

function showTip(event) {
  const topic = event.target === canvas ? topicAt(event) : null;
  const member = topic ? memberAt(event, topic) : null;
  canvas.style.cursor = topic ? "pointer" : "";
  tip.hidden = member === null;
  if (tip.hidden) return;
  tip.firstChild.textContent = topic.texts[member];
  tip.lastChild.textContent = `Row ${topic.rows[member]}, in topic ${topic.number}`;
  const left = Math.min(event.clientX + 14, window.innerWidth - tip.offsetWidth - 20);
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < window.innerHeight;
  const top = fitsBelow ? event.clientY + 18 : event.clientY - 10 - tip.offsetHeight;
  tip.style.transform = `translate(${Math.max(0, left)}px, ${Math.max(0, top)}px)`;
}

function listenToMap() {
  let pressed = null; // where the pointer last was, while it is down
  let dragged = 0; // pixels since then
  map.onpointerdown = (event) => {
    pressed = placeOf(event);
    dragged = 0;
    showTip(event); // for a finger, which cannot hover
  };
  map.onpointermove = (event) => {
    if (!pressed || !event.buttons) return showTip(event);
    const [x, y] = placeOf(event);
    dragged += Math.hypot(x - pressed[0], y - pressed[1]);
    view.x += x - pressed[0];
    view.y += y - pressed[1];
    pressed = [x, y];
    tip.hidden = true;
    requestDraw();
  };
  window.onpointerup = () => (pressed = null);
  window.onscroll = map.onmouseleave = () => (tip.hidden = true);
  map.onclick = (event) => {
    if (dragged > 4) return;
    const topic = topicAt(event) ?? null;
    choose(topic);
    const isBeside = getComputedStyle(byId("figure")).position === "sticky";
    if (isBeside) topic?.row.scrollIntoView({ block: "nearest" });
  };
  canvas.ondblclick = (event) => zoom(2, placeOf(event));
  const zoomByWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the page
    event.preventDefault();
    zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 120), placeOf(event));
  };
  map.addEventListener("wheel", zoomByWheel, { passive: false });
  byId("zoom-in").onclick = () => zoom(1.6);
  byId("zoom-out").onclick = () => zoom(1 / 1.6);
  byId("zoom-fit").onclick = fit;
  new ResizeObserver(fit).observe(map);
}

topics.forEach(setUpRow);
mapped.forEach(setUpLabel);
byId("search").hidden = byId("figure").hidden = topics.length === 0;
byId("filter").oninput = applyFilter;
listenToMap();
