// The script of the report's page. page.cpp describes its data. It never parses a string as markup.
// clang-format off
R"js(
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.rows.map(([text, place, kind]) =>
  ({text, frames: data.places[place] || [], kind: ["", "label", "divergent", "spill", "reload"][kind]}));
const banks = data.banks;
const kRowHeight = 18;

const byId = id => document.getElementById(id);
const colour = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name);
const largest = numbers => numbers.reduce((a, b) => Math.max(a, b), 0);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const fileName = file => data.files.length > 1 ? data.files[file].name.split(/[\\/]/).pop() + ":" : "line ";
const where = frame => frame ? fileName(frame[0]) + frame[1] : "the entry code";

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function link(element, action) {
  element.classList.add("link");
  element.onclick = action;
  return element;
}

// The source: all files in one list, with a blank line for each that is named but not held.

const lines = [], lineIndices = data.files.map(() => new Map());
{
  const texts = data.files.map(file => new Map(file.lines));
  for (const place of data.places) for (const [file, line] of place) texts[file].set(line, texts[file].get(line) ?? "");
  texts.forEach((text, file) => {
    if (text.size > 0 && texts.length > 1) lines.push({title: data.files[file].name, text: ""});
    for (const number of [...text.keys()].sort((a, b) => a - b)) {
      lineIndices[file].set(number, lines.length);
      lines.push({file, number, text: text.get(number), rows: [], pressure: 0, loops: new Set()});
    }
  });
}
const lineIndex = frame => lineIndices[frame[0]].get(frame[1]);
const lineOfPlace = place => place < 0 ? undefined : lineIndex(data.places[place][0]);
rows.forEach((row, index) => {
  row.lines = row.frames.map(lineIndex);
  for (const line of new Set(row.lines)) {
    lines[line].rows.push(index);
    lines[line].pressure = Math.max(lines[line].pressure, banks[0].pressure[index]);
  }
});
for (const place of data.divergent) if (place >= 0) lines[lineOfPlace(place)].divergent = true;
for (const [place, , outcome] of data.loops) lines[lineOfPlace(place)].loops.add(outcome);
data.blocks.forEach(([begin, end], block) => {
  for (let row = begin; row < end; ++row) rows[row].block = block;
  if (begin < end) rows[begin].starts = block;
});
banks.forEach((bank, index) => {
  bank.peak = largest(bank.pressure);
  bank.peakRow = Math.max(0, bank.pressure.findIndex((count, row) => count === bank.peak && rows[row].lines.length > 0));
  bank.colour = index === 0 ? "vector" : "scalar";
});

/// The chosen line and instruction, and the rows that the plot shows.
const state = {line: undefined, row: undefined, begin: 0, end: rows.length};

/// A list that makes elements only for the items in view.
class List {
  constructor(id, count, draw) {
    Object.assign(this, {element: byId(id), draw, count, window: make("div", "window")});
    const spacer = make("div");
    spacer.style.height = count * kRowHeight + "px";
    this.element.append(spacer, this.window);
    this.element.onscroll = () => this.render();
  }
  render() {
    if (!this.element.clientHeight) return;
    const first = Math.max(0, Math.floor(this.element.scrollTop / kRowHeight) - 4);
    const end = Math.min(this.count, first + Math.ceil(this.element.clientHeight / kRowHeight) + 8);
    this.window.style.top = first * kRowHeight + "px";
    this.window.replaceChildren();
    for (let index = first; index < end; ++index) {
      const row = this.window.appendChild(make("div", "row"));
      row.dataset.index = index;
      this.draw(row, index);
    }
  }
  reveal(index) {
    const top = index * kRowHeight, {scrollTop, clientHeight} = this.element;
    if (top < scrollTop || top + kRowHeight > scrollTop + clientHeight) this.element.scrollTop = top - clientHeight / 3;
  }
}

function heat(count) {
  const element = make("span", count && count === banks[0].peak ? "heat peak" : "heat", count || "");
  if (count) element.style.setProperty("--share", 100 * count / banks[0].peak + "%");
  if (count) element.title = `${count} ${banks[0].name} live`;
  return element;
}

const sourceList = new List("source", lines.length, (element, index) => {
  const line = lines[index];
  if (line.title !== undefined) return element.classList.add("title"), element.append(line.title);
  element.append(make("span", "number", line.number), heat(line.pressure), make("span", "text", line.text));
  if (line.divergent) element.append(make("span", "tag divergent", "divergent"));
  for (const outcome of line.loops) element.append(make("span", "tag loop", outcome));
  element.classList.toggle("divergent", line.divergent === true);
  element.classList.toggle("idle", rows.length > 0 && line.rows.length === 0 && line.loops.size === 0);
  element.classList.toggle("chosen", index === state.line);
  element.classList.toggle("linked", rows[state.row]?.lines.includes(index) === true);
  element.onclick = () => chooseLine(index);
});

const codeList = new List("code", rows.length, (element, index) => {
  const row = rows[index], isLabel = row.kind === "label";
  element.append(make("span", "number", row.starts === undefined ? "" : "B" + row.starts),
                 heat(isLabel ? 0 : banks[0].pressure[index]), make("span", "text", row.text));
  if (row.kind) element.classList.add(row.kind);
  if (row.kind && !isLabel) element.append(make("span", "tag " + row.kind, row.kind));
  element.classList.toggle("chosen", state.line !== undefined && row.lines[0] === state.line);
  element.classList.toggle("linked", row.lines.includes(state.line));
  element.classList.toggle("current", index === state.row);
  element.onclick = () => chooseRow(index);
});

// Choosing

/// Choosing a line again goes on to the next stretch of its code.
function chooseLine(index) {
  const own = lines[index].rows ?? [], after = index === state.line ? state.row : -1;
  state.row = own.find((row, at) => row > after && own[at - 1] !== row - 1) ?? own[0];
  state.line = index;
  update();
}

function chooseRow(index) {
  state.row = Math.max(0, Math.min(index, rows.length - 1));
  state.line = rows[state.row].lines[0];
  update();
}

function goToLine(index) {
  openTab("code");
  if (index === undefined) return;
  state.line = index;
  if (!rows[state.row]?.lines.includes(index)) state.row = lines[index].rows[0];
  update();
}

function update() {
  if (state.line !== undefined) sourceList.reveal(state.line);
  if (state.row !== undefined) codeList.reveal(state.row);
  const line = lines[state.line], block = rows[state.row]?.block;
  byId("status").textContent =
    line?.rows && rows.length > 0 ? `${where([line.file, line.number])}: ${counted(line.rows.length, "instruction")}` : "";
  for (const node of document.querySelectorAll(".node.chosen")) node.classList.remove("chosen");
  for (const prefix of ["cfg", "tree"]) byId(`${prefix}-${block}`)?.classList.add("chosen");
  showDetails();
  render();
}

function render() {
  for (const list of [sourceList, codeList, rangeList]) list.render();
  if (rows.length > 0) plot();
}

function holderName(variable, definition) {
  if (variable < 0) return [make("span", "faint", "temporaries of " + where(data.places[definition]?.[0]))];
  const [name, owner] = data.variables[variable];
  return [name, make("span", "faint", owner && ` (${owner})`)];
}

function showDetails() {
  const panel = byId("details"), row = rows[state.row];
  panel.replaceChildren(make("h3", "", row ? "This instruction" : "This line has no code"));
  if (!row) return;
  row.frames.forEach((frame, depth) => {
    const text = make("p", "", depth ? "inlined at " : "", where(frame), make("span", "faint", " in " + frame[2]));
    panel.append(link(text, () => goToLine(lineIndex(frame))));
  });
  if (row.frames.length === 0) panel.append(make("p", "faint", "has no source line"));
  for (const bank of banks) {
    const holders = new Map();
    for (const [begin, end, registers, variable, definition] of bank.ranges) {
      if (state.row < begin || state.row >= end) continue;
      const key = variable < 0 ? "line " + lineOfPlace(definition) : variable;
      if (!holders.has(key)) holders.set(key, {variable, definition, registers: 0});
      holders.get(key).registers += registers;
    }
    panel.append(make("h3", "", `${bank.name} live after it: ${bank.pressure[state.row]}`));
    for (const {variable, definition, registers} of [...holders.values()].sort((a, b) => b.registers - a.registers)) {
      const text = make("p", "held", make("span", "amount", registers + " "), ...holderName(variable, definition));
      panel.append(link(text, () => goToLine(lineOfPlace(definition))));
    }
  }
  for (const text of panel.children) text.title = text.textContent;
}

// The plot of pressure, and the live ranges under it

/// Clears a canvas, and gives what draws on it in CSS pixels.
function surface(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas, context = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  const x = row => (row - state.begin) * width / (state.end - state.begin);
  const bar = (begin, end, top, bottom) => context.fillRect(x(begin), top, Math.max(1, x(end) - x(begin)), bottom - top);
  return {context, width, height, x, bar};
}

function rowUnder(event) {
  const share = Math.max(0, Math.min(event.offsetX / event.target.clientWidth, 1));
  return Math.min(state.end - 1, state.begin + Math.floor(share * (state.end - state.begin)));
}

function drawCursor({context, x, height}) {
  context.fillStyle = colour("ink");
  if (state.row !== undefined) context.fillRect(x(state.row + 0.5), 0, 1, height);
}

function plot(dragged) {
  const drawing = surface(byId("pressure")), {context, width, height, x, bar} = drawing;
  const floor = height - 12, top = Math.max(1, ...banks.map(bank => bank.peak)), y = count => floor - count * (floor - 10) / top;
  context.fillStyle = colour("chosen");
  for (const row of lines[state.line]?.rows ?? []) bar(row, row + 1, 0, floor);
  context.fillStyle = colour("rule");
  if (dragged) bar(dragged[0], dragged[1], 0, floor);

  // Each step shows the most in its rows, so that no peak is lost.
  const stride = Math.max(1, Math.floor((state.end - state.begin) / width));
  for (const bank of banks.toReversed()) {
    context.beginPath();
    context.moveTo(0, floor);
    for (let row = state.begin; row < state.end; row += stride) {
      const level = y(largest(bank.pressure.slice(row, row + stride)));
      context.lineTo(x(row), level);
      context.lineTo(x(row + stride), level);
    }
    context.lineTo(width, floor);
    context.strokeStyle = context.fillStyle = colour(bank.colour);
    context.stroke();
    context.globalAlpha = bank === banks[0] ? 0.2 : 0.05;
    context.fill();
    context.globalAlpha = 1;
  }
  const marks = {divergent: [colour("divergent"), 2], spill: [colour("spill"), 7], reload: [colour("spill"), 7]};
  for (let row = state.begin; row < state.end; ++row) {
    const [fill, offset] = marks[rows[row].kind] ?? [];
    if (fill) context.fillStyle = fill, bar(row, row + 1, floor + offset, floor + offset + 4);
  }
  if (banks[0].used < banks[0].peak) {
    context.font = "11px system-ui, sans-serif";
    context.fillStyle = colour("faint");
    for (let at = 0; at < width; at += 6) context.fillRect(at, y(banks[0].used), 3, 1);
    context.fillText(`${banks[0].used} available`, 4, y(banks[0].used) + 12);
  }
  drawCursor(drawing);
}

/// A track for each variable in the order of their first rows, and one for all temporaries.
const tracks = banks.flatMap(bank => {
  const byVariable = new Map();
  for (const range of bank.ranges) {
    if (!byVariable.has(range[3])) byVariable.set(range[3], {bank, variable: range[3], first: range[0], ranges: []});
    const track = byVariable.get(range[3]);
    track.first = Math.min(track.first, range[3] < 0 ? -1 : range[0]);
    track.ranges.push(range);
  }
  return [{title: bank.name}, ...[...byVariable.values()].sort((a, b) => a.first - b.first)];
});

/// The rows at which a track's registers change, each with their number from there on.
function steps(track) {
  const changes = new Map();
  for (const [begin, end, registers] of track.ranges) {
    changes.set(begin, (changes.get(begin) ?? 0) + registers);
    changes.set(end, (changes.get(end) ?? 0) - registers);
  }
  let count = 0;
  return [...changes].sort((a, b) => a[0] - b[0]).map(([row, change]) => [row, count += change]);
}

const rangeList = new List("ranges", tracks.length, (element, index) => {
  const track = tracks[index];
  if (track.title) return element.classList.add("title"), element.append(track.title);
  track.steps ??= steps(track);
  const most = largest(track.steps.map(step => step[1])), canvas = make("canvas");
  const name = track.variable < 0 ? [make("span", "faint", "temporaries")] : holderName(track.variable);
  element.append(make("span", "holder", make("span", "faint", String(most).padStart(3) + " "), ...name), canvas);
  element.title = `${element.textContent.trim().replace(/^\d+ /, "")}: up to ${counted(most, "register")}`;
  const drawing = surface(canvas);
  drawing.context.fillStyle = colour(track.bank.colour);
  track.steps.forEach(([row, count], at) => {
    const thickness = 2 + 12 * count / Math.max(most, 4);
    if (count > 0) drawing.bar(row, track.steps[at + 1][0], 9 - thickness / 2, 9 + thickness / 2);
  });
  drawCursor(drawing);
  canvas.onclick = event => chooseRow(rowUnder(event));
  element.firstChild.onclick = () => (openTab("code"), chooseRow(track.steps[0][0]));
});

function listenToPlot() {
  const canvas = byId("pressure");
  let start;
  const span = event => [start.row, rowUnder(event)].sort((a, b) => a - b);
  const isDrag = event => Math.abs(event.offsetX - start.x) > 4;
  canvas.onmousedown = event => start = {row: rowUnder(event), x: event.offsetX};
  canvas.onmousemove = event => start && event.buttons && isDrag(event) && plot(span(event));
  canvas.onclick = event => {
    if (!start || !isDrag(event)) return chooseRow(rowUnder(event));
    const [first, last] = span(event);
    Object.assign(state, {begin: first, end: last + 1});
    render();
  };
  canvas.ondblclick = () => (Object.assign(state, {begin: 0, end: rows.length}), render());
}

// The rest of the page

function openTab(name) {
  for (const button of document.querySelectorAll("nav button")) {
    button.classList.toggle("open", button.dataset.tab === name);
    byId("tab-" + button.dataset.tab).hidden = button.dataset.tab !== name;
  }
  update();
  if (name !== "graphs") return;
  for (const node of document.querySelectorAll(".node.chosen")) node.scrollIntoView({block: "center", inline: "center"});
}

/// Each entry is a place and its cells.
function showTable(tab, headings, entries, otherwise) {
  const table = make("table", "", make("tr", "", ...headings.map(text => make("th", "", text))));
  for (const [place, ...cells] of entries) {
    const row = make("tr", "", ...cells.map(cell => make("td", "", ...[cell].flat())));
    table.append(place < 0 ? row : link(row, () => goToLine(lineOfPlace(place))));
  }
  byId("tab-" + tab).append(entries.length > 0 ? table : make("p", "faint", otherwise));
  if (entries.length > 0) document.querySelector(`[data-tab=${tab}]`).append(` (${entries.length})`);
}

/// Enter goes on to the next match.
function listenToSearch(id, items, current, choose) {
  const input = byId(id);
  input.onkeydown = event => {
    if (event.key !== "Enter") return;
    const matches = item => item.text.toLowerCase().includes(input.value.toLowerCase());
    const later = items.findIndex((item, index) => index > (current() ?? -1) && matches(item));
    const found = later >= 0 ? later : items.findIndex(matches);
    input.classList.toggle("missing", found < 0);
    if (found >= 0) choose(found);
  };
}

function legendEntry(name, text, action) {
  const swatch = make("i");
  swatch.style.background = `var(--${name})`;
  byId("legend").append(link(make("div", "", swatch, text), action));
}

document.title = data.input + " - Tepui report";
byId("input").textContent = data.input;
byId("target").textContent = data.target;
for (const [label, value, notes] of data.figures)
  byId("figures").append(make("div", "figure", label, make("b", "", value), ...notes.map(note => make("small", "", note))));
byId("remarks").textContent = data.remarks.join(" ");
byId("source-title").textContent = data.hasLines ? "Source" : "IR of the input";
for (const element of document.querySelectorAll(".machine")) element.hidden = rows.length === 0;
for (const button of document.querySelectorAll("nav button")) button.onclick = () => openTab(button.dataset.tab);

byId("legend").append(make("b", "", "Pressure along the code"));
for (const bank of banks) legendEntry(bank.colour, `${bank.name}, peak ${bank.peak}`, () => chooseRow(bank.peakRow));
for (const [kind, text] of [["divergent", "divergent branches"], ["spill", "spills and reloads"]]) {
  const next = () => rows.findIndex((row, index) => index > state.row && row.kind === kind && rows[index - 1].kind !== kind);
  const first = rows.findIndex(row => row.kind === kind);
  if (first >= 0) legendEntry(kind, text, () => chooseRow(next() < 0 ? first : next()));
}

showTable("loops", ["Loop", "Trips", "Outcome", "Why"], data.loops.map(([place, trips, outcome, reason, copies]) => {
  const [frame, caller] = data.places[place];
  const context = ` in ${frame[2]}` + (copies > 1 ? `, ${copies} copies` : caller ? `, inlined at ${where(caller)}` : "");
  const text = make("code", "", lines[lineIndex(frame)].text.trim());
  return [place, [where(frame), make("span", "faint", context), text], trips, make("b", "", outcome), reason];
}), "The shader has no loops.");
showTable("spills", ["Value", "From", "Stores", "Reloads"], banks.flatMap(bank => bank.spills.map(
  ([variable, definition, stores, reloads]) => [definition, holderName(variable, definition), bank.name, stores, reloads])),
  "Nothing is spilled.");

if (data.drawnBlocks < data.blocks.length)
  byId("graph-limit").textContent = `Only the first ${data.drawnBlocks} of ${data.blocks.length} blocks are drawn: ` +
                                    "Graphviz would take too long over all of them.";
for (const node of document.querySelectorAll(".node"))
  node.onclick = () => (openTab("code"), chooseRow(data.blocks[node.id.split("-")[1]][0]));
listenToSearch("find-source", lines, () => state.line, goToLine);
listenToSearch("find-code", rows, () => state.row, chooseRow);
listenToPlot();
onkeydown = event => {
  const step = {ArrowUp: -1, ArrowDown: 1}[event.key];
  if (!step || state.row === undefined || byId("tab-code").hidden) return;
  event.preventDefault();
  chooseRow(state.row + step);
};
onresize = render;
matchMedia("(prefers-color-scheme: dark)").onchange = render;
openTab("code");
if (rows.length > 0) chooseRow(banks[0].peakRow);
)js"
