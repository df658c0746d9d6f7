"use strict";
// The list's filters, sort and place live in its address, so that Back and a reload both keep them.
const cases = document.getElementById("cases");
const headings = [...cases.tHead.rows[0].cells];
const rows = [...cases.tBodies[0].rows];
const filters = [...document.getElementById("filters").elements];
const collator = new Intl.Collator("en", { numeric: true });
// A collator knows no signs, and reads 0.25 as more than 0.3.
const compare = (one, other) => (one && other && one - other) || collator.compare(one, other);
const pageOf = (link) => decodeURIComponent(link.pathname.split("/").pop());
let state;

function arrange() {
  const [column, sign] = [state.get("sort"), state.has("down") ? -1 : 1];
  const text = (row) => row.cells[column]?.textContent ?? "";
  headings.forEach((heading, at) => (heading.ariaSort = String(at) !== column ? null : sign > 0 ? "ascending" : "descending"));
  for (const filter of filters) filter.value = state.get(filter.name) ?? "";
  for (const row of column === null ? rows : rows.toSorted((a, b) => sign * compare(text(a), text(b)))) {
    const keys = row.dataset.keys.split(" ");
    row.hidden = filters.some((filter, at) => filter.value && filter.value !== keys[at]);
    cases.tBodies[0].append(row);
  }
  document.getElementById("count").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} cases`;
}

function change(name, value) {
  if (value) state.set(name, value);
  else state.delete(name);
  history.replaceState(null, "", `#${state}`);
}

function restore() {
  state = new URLSearchParams(location.hash.slice(1));
  arrange();
  for (const link of cases.querySelectorAll("a")) {
    if (link.closest("tr").classList.toggle("visited", pageOf(link) === state.get("at"))) {
      link.focus({ preventScroll: true });
      // After the browser's own restoring, which it does not do for a link back to the list.
      setTimeout(() => link.closest("tr").scrollIntoView({ block: "nearest" }));
    }
  }
}

function handOn({ target }) {
  const link = target.closest("a");
  if (!link) return;
  change("at", pageOf(link));
  const shown = [...cases.querySelectorAll("tr:not([hidden]) a")];
  const at = shown.indexOf(link);
  link.hash = new URLSearchParams({ list: state, order: shown.slice(Math.max(at - 500, 0), at + 500).map(pageOf).join("/") });
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  change("down", heading.ariaSort === "ascending" ? "1" : "");
  change("sort", String(column));
  arrange();
}));
for (const filter of filters) {
  filter.addEventListener("change", () => {
    change(filter.name, filter.value);
    arrange();
  });
}
for (const kind of ["click", "auxclick", "contextmenu"]) cases.addEventListener(kind, handOn);
addEventListener("pageshow", restore);
restore();
