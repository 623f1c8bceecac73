// The address's fragment holds the filters, so that every count is a link and Back works.
const PAGE = 20;
const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const lines = [...byId("domain").options].slice(1).map((option) => option.value);
const count = (number) => number.toLocaleString("en");
let filters = {};
let matches = [];

// The texts are most of the file, so each block is read only when it is needed.
const blocks = [...document.querySelectorAll("script.texts")];
const parsed = [];
const block = (n) => (parsed[n] ??= JSON.parse(blocks[n].textContent));
const textOf = (row) => block(Math.floor(row / block(0).length))[row % block(0).length];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function searchPattern() {
  const words = (filters.search ?? "").trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return words ? new RegExp(words.replace(/\s+/g, "\\s+"), "i") : null;
}

// Each match is a row, and perhaps the code points at which its topic starts and ends.
function find() {
  const line = lines.indexOf(filters.line);
  const label = index.labels.indexOf(filters.label);
  const said = index.topics[line]?.find((topic) => topic.name === filters.topic)?.[filters.side];
  const pattern = searchPattern();
  const rows = said
    ? Array.from({ length: said.length / 3 }, (_, n) => said.slice(3 * n, 3 * n + 3))
    : index.line.map((_, row) => [row]);
  return rows.filter(
    ([row]) =>
      (line < 0 || index.line[row] === line) &&
      (label < 0 || index.label[row] === label) &&
      (!filters.period || index.periodOfDay[index.day[row]] === Number(filters.period)) &&
      (!pattern || pattern.test(textOf(row))),
  );
}

function card([row, start, end]) {
  const text = textOf(row);
  const label = element("b", index.labels[index.label[row]], "label");
  label.dataset.kind = label.textContent;
  const header = element("header", "");
  header.append(label, element("span", lines[index.line[row]]));
  header.append(element("span", index.days[index.day[row]] ?? ""));
  const body = Object.assign(element("p", text, "text"), { dir: "auto" });
  const hit = searchPattern()?.exec(text);
  const units = (points) => [...text].slice(0, points).join("").length;
  const span = end ? [units(start), units(end)] : hit && [hit.index, hit.index + hit[0].length];
  if (span) {
    const mark = element("mark", text.slice(...span));
    body.replaceChildren(text.slice(0, span[0]), mark, text.slice(span[1]));
  }
  const article = element("article", "");
  article.append(header, body);
  return article;
}

function showMore() {
  const list = byId("list");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(card));
  const { line, label, topic, side, period, search } = filters;
  const shown = list.children.length;
  const words = [
    label,
    matches.length === 1 ? "review" : "reviews",
    line && `of ${line}`,
    topic && `with ${side} for “${topic}”`,
    search && `holding “${search}”`,
    period && `in ${index.periods[period]}`,
  ];
  byId("found").replaceChildren(
    element("b", count(matches.length)),
    ` ${words.filter(Boolean).join(" ")}.`,
    shown < matches.length ? ` Showing ${count(shown)} of ${count(matches.length)}.` : "",
  );
  byId("more").hidden = shown >= matches.length;
}

function apply(wanted) {
  filters = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value));
  for (const id of ["label", "search"]) byId(id).value = filters[id] ?? "";
  byId("domain").value = filters.line ?? "";
  for (const item of document.querySelectorAll("[data-domain]")) {
    item.hidden = Boolean(filters.line) && item.dataset.domain !== filters.line;
  }
  byId("clear").hidden = Object.keys(filters).length === 0;
  matches = find();
  byId("list").replaceChildren();
  showMore();
  history.replaceState(filters, "");
}

function follow() {
  const isFilter = location.hash.includes("=");
  const { reviews, ...linked } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const returning = history.state;
  apply(returning ?? (isFilter ? linked : filters));
  if (isFilter && !returning) byId("reviews").scrollIntoView();
}

byId("domain").addEventListener("change", ({ target }) =>
  apply({ ...filters, line: target.value, topic: "", side: "" }),
);
byId("label").addEventListener("change", ({ target }) => apply({ ...filters, label: target.value }));
byId("search").addEventListener("input", ({ target }) => {
  apply({ line: filters.line, search: target.value });
  byId("reviews").scrollIntoView();
});
byId("search").form.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
// The link that was followed last changes no fragment, but the filters may have moved since.
addEventListener("click", ({ target }) => {
  if (location.hash.includes("=") && target.closest("a")?.hash === location.hash) {
    history.replaceState(null, "");
    setTimeout(follow);
  }
});
addEventListener("hashchange", follow);
// A heading that one jumps to must clear the bar, whose height follows the screen's width.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.scrollPaddingTop = `${target.offsetHeight + 8}px`;
}).observe(document.querySelector("nav"));
// On a narrow screen, the latest periods matter most.
for (const { parentNode } of document.querySelectorAll(".trend")) {
  parentNode.scrollLeft = parentNode.scrollWidth;
}
follow();
