// The report's page: sorts tables, downloads a search's charts and trials, and opens all for print.
"use strict";

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const compare = (a, b) => !a - !b || sign * (a - b || (isNaN(a - b) ? a.localeCompare(b) : 0));
  body.append(...[...body.rows].sort((a, b) => compare(text(a), text(b))));
}

// A text that a spreadsheet would run as a formula gets an apostrophe.
function asCsv(table) {
  const field = ({ textContent: text }) =>
    `"${(/^[=@+-]/.test(text) && isNaN(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  return [...table.rows].map((row) => `${[...row.cells].map(field).join(",")}\r\n`).join("");
}

document.addEventListener("click", ({ target }) => {
  const { take, name = "" } = target.dataset;
  const file = `${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.${take}`;
  if (target.matches("th button")) sortBy(target.parentNode);
  if (take === "csv") save(file, asCsv(target.closest("details").querySelector("table")));
  if (take === "svg") save(file, new XMLSerializer().serializeToString(target.previousElementSibling));
});
window.addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll("details")) part.open = true;
});
