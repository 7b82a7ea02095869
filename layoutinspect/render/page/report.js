"use strict";
// Names are only ever set as text. The list is drawn a page at a time, so its length does not matter.
const PAGE = 200;
const ROW_BYTES = 8;
const ORIGINS = ["", "added by the compiler", "added by the VM"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const classes = data.rows.map(([name, source, abstract, estimated, count], at) => (
  { at, name, source: data.texts[source], abstract, estimated, count }
));
const state = { vm: 0, sort: data.sort, reversed: false, listed: [], drawn: 0, chosen: null };

function figures(row, vm = state.vm) {
  const [bytes, waste, size = null, fields, advice, padding] = data.vms[vm].figures[row.at];
  return { bytes, waste, size, fields, advice, padding };
}

// On the first VM, what the best of the others saves; on another, what that one saves over the first.
function saving(row) {
  const [first, ...others] = data.vms.map((vm) => vm.figures[row.at][0]);
  const known = (state.vm ? [others[state.vm - 1]] : others).filter((bytes) => bytes !== null);
  return first === null || !known.length ? null : first - Math.min(...known);
}

// The least and the most bytes, which differ where a histogram leaves them open.
function range(row, vm = state.vm) {
  const { bytes } = figures(row, vm);
  return data.vms[vm].ranges[row.at] ?? [bytes, bytes];
}

function savingRange(row) {
  if (saving(row) === null) return [null, null];
  const [[least, most], ...others] = data.vms.map((_, vm) => range(row, vm));
  const known = (state.vm ? [others[state.vm - 1]] : others).filter(([low]) => low !== null);
  return [least - Math.min(...known.map(([, high]) => high)), most - Math.min(...known.map(([low]) => low))];
}

const columns = [
  data.counted && { key: "count", title: "Count", value: (row) => row.count },
  data.counted && { key: "each", title: "Each", value: (row) => figures(row).size },
  { key: "size", title: data.counted ? "Bytes" : "Size", value: (row) => figures(row).bytes, range },
  { key: "waste", title: "Lost", value: (row) => figures(row).waste },
  data.vms.length > 1 && { key: "saving", title: "Saving", value: saving, range: savingRange },
  { key: "name", title: "Class" },
].filter(Boolean);

function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

const formatter = new Intl.NumberFormat("en");
const number = (value) => (value === null ? "-" : formatter.format(value));
const bytesText = (value) => `${number(value)} byte${value === 1 ? "" : "s"}`;
const simpleName = (name) => name.slice(name.lastIndexOf(".") + 1);
const remarks = (row) => (row.abstract ? " (abstract)" : "") + (row.estimated ? " (estimated)" : "");

function cellText(row, column) {
  if (column.range) return [...new Set(column.range(row))].map(number).join(" to ");
  return column.value ? number(column.value(row)) : row.name + remarks(row);
}

function matches(row, parts) {
  row.searched ??= `${row.name} ${row.source}`.toLowerCase();
  let from = 0;
  return parts.every((part) => {
    const found = row.searched.indexOf(part, from);
    from = found + part.length;
    return found >= 0;
  });
}

function list() {
  const parts = byId("search").value.trim().toLowerCase().split("*");
  const { value } = columns.find((column) => column.key === state.sort);
  const sign = state.reversed ? -1 : 1;
  const keyed = classes.filter((row) => matches(row, parts)).map((row) => [value ? value(row) ?? -1e30 : 0, row]);
  keyed.sort(([a, first], [b, second]) => sign * (b - a || (first.name < second.name ? -1 : 1)));
  state.listed = keyed.map(([, row]) => row);
  state.drawn = 0;
  if (!state.listed.includes(state.chosen)) state.chosen = state.listed[0];
  byId("matches").textContent = `${number(state.listed.length)} of ${number(classes.length)} classes`;
  for (const title of byId("titles").children) {
    const descending = Boolean(value) !== state.reversed;
    title.ariaSort = title.dataset.key === state.sort ? (descending ? "descending" : "ascending") : null;
  }
  byId("rows").replaceChildren();
  byId("list").scrollTop = 0;
  drawMore();
  drawDetail();
}

function drawMore() {
  for (const row of state.listed.slice(state.drawn, state.drawn + PAGE)) {
    const line = byId("rows").insertRow();
    line.append(...columns.map((column) => element("td", cellText(row, column))));
    line.tabIndex = 0;
    line.ariaCurrent = row === state.chosen ? "true" : null;
    line.onclick = line.onfocus = () => {
      byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
      line.ariaCurrent = "true";
      state.chosen = row;
      drawDetail();
    };
  }
  state.drawn += PAGE;
  byId("more").hidden = state.drawn >= state.listed.length;
}

function regionsOf({ size, fields, padding }, colours) {
  const filled = [
    ...data.vms[state.vm].header.map(([label, offset, size]) => (
      { label, detail: "header", offset, size, colour: data.colours.header }
    )),
    ...padding.map(([offset, size]) => ({ label: "@Contended", detail: bytesText(size), offset, size, kind: "padding" })),
    ...fields.map((at) => {
      const [name, owner, type, offset, size, origin] = data.fields[at];
      const palette = data.colours.classes;
      if (!colours.has(owner)) colours.set(owner, palette[colours.size % palette.length]);
      const detail = [simpleName(data.texts[type]), ORIGINS[origin]].filter(Boolean).join(", ");
      return { label: data.texts[name], detail, offset, size, colour: colours.get(owner), kind: "field" };
    }),
  ].sort((a, b) => a.offset - b.offset);
  const regions = [];
  let end = 0;
  const loseUpTo = (offset, label) => {
    if (offset > end) regions.push({ label, detail: bytesText(offset - end), offset: end, size: offset - end, kind: "lost" });
  };
  for (const region of filled) {
    loseUpTo(region.offset, "gap");
    regions.push(region);
    end = region.offset + region.size;
  }
  loseUpTo(size, "tail");
  return regions;
}

// Whole rows of one region are drawn as one.
function byteMap(regions) {
  const map = element("div");
  map.id = "map";
  map.append(element("span"));
  for (let byte = 0; byte < ROW_BYTES; byte++) map.append(element("span", `+${byte}`, "faint"));
  for (const region of regions) {
    const end = region.offset + region.size;
    for (let offset = region.offset, size; offset < end; offset += size) {
      const inRow = offset % ROW_BYTES;
      const wholeRows = inRow ? 0 : Math.floor((end - offset) / ROW_BYTES);
      size = wholeRows * ROW_BYTES || Math.min(end - offset, ROW_BYTES - inRow);
      if (!inRow) map.append(element("span", number(offset), "faint offset"));
      const cell = element("div", "", `cell ${region.kind ?? ""}`);
      const detail = size < region.size || size > ROW_BYTES ? `bytes ${offset} to ${offset + size - 1}` : region.detail;
      cell.append(element(region.kind === "field" ? "b" : "span", region.label), element("small", detail));
      cell.title = `${region.label} (${region.detail}): ${bytesText(region.size)} at ${region.offset}`;
      cell.style.gridColumn = `${inRow + 2} / span ${Math.min(size, ROW_BYTES)}`;
      if (region.colour) cell.style.background = region.colour;
      map.append(cell);
    }
  }
  return map;
}

function drawDetail() {
  const row = state.chosen;
  const detail = byId("detail");
  if (!row) return detail.replaceChildren(element("p", "No class matches.", "faint"));
  const layout = figures(row);
  detail.replaceChildren(element("h2", row.name + remarks(row)), element("p", row.source, "faint"));
  if (!layout.fields) {
    return detail.append(element("p", "It has no byte map: its instances differ in size, or it could not be laid out."));
  }
  const colours = new Map();
  const regions = regionsOf(layout, colours);
  const lost = regions.reduce((sum, { kind, size }) => sum + (kind === "lost" || kind === "padding" ? size : 0), 0);
  detail.append(element("p", `${bytesText(layout.size)}, ${number(lost)} of them lost.`));
  if (data.texts[layout.advice]) {
    detail.append(Object.assign(element("p", `It would be ${data.texts[layout.advice]}.`), { id: "advice" }));
  }
  detail.append(byteMap(regions));
  for (const [owner, colour] of colours) {
    const key = detail.appendChild(element("span", `fields of ${simpleName(data.texts[owner])}`, "key"));
    key.style.background = colour;
  }
}

function switchVm() {
  state.vm = byId("vm").selectedIndex;
  const { lines, failures, mark } = data.vms[state.vm];
  const { title } = columns.find((column) => column.key === "size");
  byId("titles").querySelector("[data-key=size] button").textContent = mark ? `${title} (${mark})` : title;
  byId("about").textContent = `${lines[0]}. ${lines.slice(1).join(" ")}`;
  byId("failures").hidden = !failures.length;
  byId("failures").firstChild.textContent = `${number(failures.length)} could not be read or laid out`;
  byId("failures").lastChild.replaceChildren();
  for (const failure of failures) byId("failures").lastChild.append(element("li", failure));
  list();
}

byId("summary").textContent = data.summary.join(" ");
byId("vm").append(...data.vms.map((vm) => element("option", vm.spec)));
for (const { key, title } of columns) {
  const cell = byId("titles").appendChild(element("th"));
  cell.dataset.key = key;
  cell.appendChild(element("button", title)).onclick = () => {
    state.reversed = state.sort === key && !state.reversed;
    state.sort = key;
    list();
  };
}
for (const { title, table } of data.groups) {
  const [details, scroller, grid] = ["details", "div", "table"].map((name) => document.createElement(name));
  table.forEach((cells, at) => grid.insertRow().append(...cells.map((cell) => element(at ? "td" : "th", cell))));
  scroller.append(grid);
  details.append(element("summary", title), scroller);
  details.open = true;
  byId("groups").append(details);
}
byId("search").oninput = list;
byId("vm").onchange = switchVm;
byId("more").onclick = drawMore;
new IntersectionObserver(([button]) => button.isIntersecting && drawMore()).observe(byId("more"));
switchVm();
