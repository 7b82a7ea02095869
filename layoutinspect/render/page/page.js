"use strict";
// The URL's fragment is the only state: a control changes it, and `draw` makes the page agree with it.
const MORE_ROWS = 200;
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const state = () => new URLSearchParams(location.hash.slice(1));
const plain = (name) => name.toLowerCase().replace(/[$/]/g, ".");
const [dialog, search] = [$("dialog"), $("#search")];
const stale = element("p", { id: "stale", className: "caveat", role: "status" });
let data, listings, opened = null, staleKeys = [];

function link(changes) {
  const next = state();
  for (const key of staleKeys) next.delete(key);
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return `#${next}`.replaceAll("%24", "$");
}

function go(changes, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", link(changes));
  draw();
}

function matcher(query) {
  const parts = plain(query.trim()).split("*");
  return (text) => {
    let from = 0;
    return parts.every((part) => {
      const found = text.indexOf(part, from);
      from = found + part.length;
      return found >= 0;
    });
  };
}

// A long name breaks after a dot, and a flag does not break after its dash.
function markBreaks(within) {
  for (const leaf of $$("h2, h3, p, td.l, td a, .label", within).filter((each) => !each.children.length)) {
    const pieces = leaf.textContent.split(/((?<!\S)--?[a-zA-Z]\S*|\.(?=[a-zA-Z]))/);
    leaf.replaceChildren(...pieces.flatMap((piece, at) => (
      at % 2 === 0 ? piece : piece === "." ? [piece, element("wbr")] : element("span", { className: "flag", textContent: piece })
    )));
  }
}

// A range counts as its middle. What is unknown is NaN.
function figure(cell) {
  const ends = cell.replace(/[,%]/g, "").split(/ to | -> /).map(Number);
  return (ends[0] + ends.at(-1)) / 2;
}

// A table that is drawn some rows at a time, so that its length does not matter.
class Listing {
  constructor(section, { key, order, first, columns, names, details }) {
    Object.assign(this, { section, order, first, columns, details });
    this.names = names.map((at) => data.texts[at]);
    this.sortKey = key === "classes" ? "sort" : `sort-${key}`;
    this.titles = $$("th", section);
    this.keys = this.titles.map((title) => title.textContent.split(" (")[0].trim().toLowerCase().replaceAll(" ", "-"));
    this.isText = this.titles.map((title) => title.className === "l");
    this.body = $("tbody", section);
    this.status = element("span", { className: "matches", role: "status" });
    this.more = element("button", { className: "more", textContent: "Show more", onclick: () => this.showMore() });
    $(".unscripted", section)?.remove();
    section.appendChild(element("footer")).append(this.more, this.status);
    this.titles.forEach((title, at) => {
      const key = this.keys[at];
      const onclick = () => go({ [this.sortKey]: this.sort === key ? `-${key}` : key });
      title.replaceChildren(element("button", { textContent: title.textContent.trim(), value: key, onclick }));
    });
  }

  get isShown() { return !this.section.closest("[hidden]"); }
  cell(row, column) { return data.texts[this.columns[column][row]]; }
  column(sort) { return this.keys.indexOf(sort.replace(/^-/, "")); }

  list(query, sort) {
    if (this.query === query && this.sort === sort) return;
    Object.assign(this, { query, sort });
    const all = [...(this.columns[0] ?? []).keys()];
    const words = (row) => this.columns.flatMap((_, at) => (this.isText[at] ? this.cell(row, at) : [])).join(" ");
    const matches = matcher(query);
    if (query) this.searched ??= all.map((row) => plain(words(row)));
    this.rows = query ? all.filter((row) => matches(this.searched[row])) : all;
    const [column, isReversed] = [this.column(sort), sort.startsWith("-")];
    if (column >= 0) {
      const values = all.map((row) => (this.isText[column] ? this.cell(row, column) : -figure(this.cell(row, column))));
      const compare = (a, b) => (a > b) - (a < b);
      const unknownLast = (a, b) => Number.isNaN(a) - Number.isNaN(b);
      this.rows.sort((a, b) => unknownLast(values[a], values[b]) || compare(values[a], values[b]) * (isReversed ? -1 : 1));
    }
    this.titles.forEach((title, at) => {
      title.ariaSort = at !== column ? null : this.isText[at] === isReversed ? "descending" : "ascending";
    });
    this.body.replaceChildren();
    this.add(this.first);
  }

  add(count) {
    const drawn = this.body.rows.length;
    for (const row of this.rows.slice(drawn, drawn + count)) {
      const cells = this.titles.map(({ className }, at) => element("td", { className, textContent: this.cell(row, at) }));
      if (this.names.length) {
        const cell = cells[this.isText.indexOf(true)];
        const anchor = element("a", { href: "#", textContent: cell.textContent });
        anchor.dataset.class = this.names[row];
        cell.replaceChildren(anchor);
      }
      const line = this.body.insertRow();
      line.append(...cells);
      markBreaks(line);
    }
    const [shown, found, all] = [this.body.rows, this.rows, this.columns[0] ?? []].map((each) => each.length.toLocaleString("en"));
    this.more.hidden = shown === found;
    const matching = this.query ? `Rows that match the search: ${found} of ${all}.` : "";
    this.status.textContent = `${this.more.hidden ? "" : `The first ${shown} of ${found}.`} ${matching}`.trim();
  }

  showMore() {
    const next = this.body.rows.length;
    this.add(MORE_ROWS);
    drawLinks();
    const row = this.body.rows[next];
    ($("a", row) ?? Object.assign(row, { tabIndex: -1 })).focus();
  }
}

function drawLinks() {
  for (const anchor of $$("a[data-class]")) anchor.href = link({ class: anchor.dataset.class });
}

// A branch stays if it matches, or leads to one that does, or lies below one that does.
function filterTree(parent, matches, isBelowMatch) {
  let hasMatch = false;
  for (const branch of $$(":scope > details, :scope > .leaf:not(.titles)", parent)) {
    const isMatch = matches(plain($(".label", branch).textContent));
    const leadsToMatch = filterTree(branch, matches, isBelowMatch || isMatch);
    branch.hidden = !(isMatch || leadsToMatch || isBelowMatch);
    if (leadsToMatch && !matches("")) branch.open = true;
    hasMatch ||= isMatch || leadsToMatch;
  }
  return hasMatch;
}

// Returns whether the page has the class.
function drawClass(wanted) {
  const listing = wanted && listings.find((each) => each.isShown && each.names.length);
  const names = listing?.names ?? [];
  const dotted = (name) => name.replaceAll("$", ".");
  const row = names.includes(wanted) ? names.indexOf(wanted) : names.findIndex((name) => dotted(name) === dotted(wanted));
  if (row >= 0) {
    opened = $("#opened").textContent = names[row];
    $("#detail").innerHTML = listing.details[row].map((at) => data.markup[at]).join("");  // escaped by html.py
    markBreaks(dialog);
    if (!dialog.open) dialog.showModal();
  } else if (opened !== null) {
    dialog.close();
    ($$("a[data-class]").find((each) => each.dataset.class === opened && each.offsetParent) ?? search).focus();
    opened = null;
  }
  return row >= 0;
}

function draw() {
  const wanted = state();
  const missing = {};
  const query = wanted.get("search") ?? "";
  let vm = wanted.get("vm");
  if (!data.vms.includes(vm)) {
    if (vm) missing.vm = `the VM "${vm}"`;
    vm = data.vms[0];
  }
  for (const select of $$("select")) select.selectedIndex = data.vms.indexOf(vm);
  for (const part of $$("[data-vm]")) part.hidden = part.dataset.vm !== vm;
  if (search && search.value !== query) search.value = query;
  for (const listing of listings.filter((each) => each.isShown)) {
    const sort = wanted.get(listing.sortKey) ?? "";
    const isKnown = listing.column(sort) >= 0;
    if (sort && !isKnown) missing[listing.sortKey] = `the column "${sort}"`;
    listing.list(query, isKnown ? sort : listing.order);
  }
  for (const trees of $$(".trees")) filterTree(trees, matcher(query), false);
  const name = wanted.get("class") ?? "";
  if (!drawClass(name) && name) missing.class = `the class "${name}"`;
  staleKeys = Object.keys(missing);
  stale.textContent = `The link asks for ${Object.values(missing).join(" and ")}, which this page does not have.`;
  stale.hidden = !staleKeys.length;
  $(dialog.open ? "dialog header" : "h1").after(stale);
  drawLinks();
}

function listen() {
  const close = () => go({ class: "" });
  let isTyping = false;  // one step of Back undoes a whole word
  search?.addEventListener("input", () => { go({ search: search.value }, isTyping); isTyping = true; });
  search?.addEventListener("blur", () => { isTyping = false; });
  for (const select of $$("select")) select.onchange = () => go({ vm: data.vms[select.selectedIndex] });
  $("#close").onclick = close;
  dialog.onclose = () => opened !== null && !dialog.open && close();
  dialog.onmousedown = (event) => {
    if (event.target !== dialog) return;
    event.preventDefault();
    close();
  };
  $("main").onclick = (event) => {
    const name = event.target.closest("a")?.dataset.class;
    if (name === undefined || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ class: name });
  };
  onhashchange = onpageshow = () => { isTyping = false; draw(); };
}

async function start() {
  const text = atob($("#data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  listings = $$(".listing").map((section, at) => new Listing(section, data.listings[at]));
  markBreaks($("main"));
  listen();
  $("#controls").hidden = false;
  draw();
}

start();
