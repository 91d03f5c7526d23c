"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const current = heading.getAttribute("aria-sort");
  const order = current ? (current === "ascending" ? "descending" : "ascending") : heading.dataset.first || "ascending";
  const sign = order === "ascending" ? 1 : -1;
  const compare = heading.classList.contains("number")
    ? (a, b) => ("v" in b.dataset) - ("v" in a.dataset) || sign * (a.dataset.v - b.dataset.v) || 0
    : (a, b) => sign * collator.compare(a.firstChild?.textContent, b.firstChild?.textContent);
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.tabIndex = 0;
  heading.title = "Sort by this column";
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
