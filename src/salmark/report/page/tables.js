function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const current = heading.getAttribute("aria-sort");
  const order = current ? (current === "ascending" ? "descending" : "ascending") : heading.dataset.first || "ascending";
  const sign = order === "ascending" ? 1 : -1;
  const valueOf = (cell) => ("unsigned" in heading.dataset ? Math.abs(cell.dataset.v) : cell.dataset.v);
  const compare = heading.classList.contains("number")
    ? (a, b) => ("v" in b.dataset) - ("v" in a.dataset) || sign * (valueOf(a) - valueOf(b)) || 0
    : (a, b) => sign * collator.compare(a.textContent, b.textContent);
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
}

// For a spreadsheet: the heading and the plain values. An apostrophe keeps a name from running as a formula.
function tableText(table) {
  const textOf = (cell) => {
    const text = [...cell.childNodes].filter((node) => node.nodeName !== "SMALL").map((node) => node.textContent).join("").trim();
    return !("v" in cell.dataset) && /^[=+\-@"]/.test(text) ? `'${text}` : text;
  };
  return [...table.rows].map((row) => [...row.cells].map(textOf).join("\t")).join("\n");
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.title = "Sort by this column";
  pressable(heading, () => sortBy(heading));
}
for (const table of document.querySelectorAll("table")) table.parentNode.before(copyButton(() => tableText(table)));
for (const code of document.querySelectorAll("pre")) code.before(copyButton(() => code.textContent));

