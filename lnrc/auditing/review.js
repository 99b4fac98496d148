// Takes a reviewer's verdicts on the audit's page, keeps them in the browser, and writes them as CSV.
"use strict";
const rows = [...document.querySelectorAll("tbody tr")];
const page = document.body.dataset;
const storageKey = `lnrc-review-${page.input}`;
let verdicts = {};
let isKept = true;
let current = 0;

// `filed` is the verdict in the audit's table. If that has changed since, it is the later word.
function load() {
  try {
    if (isKept) verdicts = JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    isKept = false;
  }
  for (const { dataset: { key, line, given, filed } } of rows) {
    const isOutdated = filed ? verdicts[key]?.filed !== filed : false;
    if (isOutdated) verdicts[key] = { line, given, filed, label: filed };
  }
}

function judge(row, label) {
  const { key, line, given, filed } = row.dataset;
  load();
  verdicts[key] = { line, given, filed, label };
  try {
    localStorage.setItem(storageKey, JSON.stringify(verdicts));
  } catch {
    isKept = false;
  }
  show([row]);
}

const labelOf = (row) => verdicts[row.dataset.key]?.label ?? "";
const judged = () => Object.values(verdicts).filter(({ label }) => label);

function show(changed) {
  for (const row of changed) {
    for (const button of row.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === labelOf(row));
    }
  }
  const corrected = judged().filter(({ label, given }) => label !== given);
  const warning = isKept ? "" : ". This browser cannot keep them: download before you leave";
  document.getElementById("progress").value =
    `${judged().length} reviewed, ${corrected.length} changed${warning}`;
}

function moveTo(index) {
  rows[current].classList.remove("current");
  current = Math.max(0, Math.min(index, rows.length - 1));
  rows[current].classList.add("current");
  rows[current].scrollIntoView({ block: "nearest" });
}

function download() {
  load();
  const lines = [page.header, ...judged().map(({ line, label }) => `${line},${label}`)];
  const link = document.createElement("a");
  // The byte order mark tells Excel that this is UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"]));
  link.download = page.download;
  link.click();
}

const judgeAndGoOn = (label) => {
  judge(rows[current], label);
  moveTo(current + 1);
};
const keys = {
  1: () => judgeAndGoOn("1"),
  0: () => judgeAndGoOn("0"),
  Backspace: () => judge(rows[current], ""),
  ArrowDown: () => moveTo(current + 1),
  ArrowUp: () => moveTo(current - 1),
};

document.addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});
document.querySelector("tbody").addEventListener("click", ({ target }) => {
  const row = target.closest("tr");
  moveTo(rows.indexOf(row));
  if (target.matches("button")) judge(row, target.value === labelOf(row) ? "" : target.value);
});
document.getElementById("download").addEventListener("click", download);
window.addEventListener("storage", () => {
  load();
  show(rows);
});

load();
show(rows);
moveTo(rows.findIndex((row) => !labelOf(row)));
