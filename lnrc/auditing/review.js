// The audit's page: shows one pair to judge, takes keys and clicks, and lists the other pairs.
const SAMPLE_SIZE = 200;
const LISTED_AT_ONCE = 100;
const WORDS = { 1: "match", 0: "no match" };

const $ = (id) => document.getElementById(id);
const audit = JSON.parse($("data").textContent);
const verdicts = new Verdicts(audit);
const isChanged = (pair) => verdicts.of(pair) && verdicts.of(pair) !== pair.given;
const filters = {
  all: () => true,
  open: (pair) => !verdicts.of(pair),
  flagged: (pair) => pair.flagged,
  reviewed: (pair) => verdicts.of(pair),
  changed: isChanged,
};
const earlier = []; // For Undo: each judged pair, with the verdict that it had.
let queue = [];
let current;
let listed = LISTED_AT_ONCE;

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function texts(pair) {
  const marked = (piece, index) => (index % 2 ? element("mark", [piece]) : piece);
  return pair.texts.map((pieces) => Object.assign(element("div", pieces.map(marked)), { dir: "auto" }));
}

function facts(pair) {
  const [inFavour, against] = pair.votes;
  return [
    `Row ${pair.row}${pair.id && `, id ${pair.id}`}`,
    `labelled ${WORDS[pair.given]}`,
    pair.votes.length && `votes: ${inFavour} for a match, ${against} against`,
    `${(100 * pair.wrong).toFixed(1)}% likely to be wrong`,
    verdicts.of(pair) && `your verdict: ${WORDS[verdicts.of(pair)]}`,
  ].filter(Boolean).join(" · ");
}

function show() {
  const nothing = queue.length ? "That was the last pair here. Download your corrections." : "No pair fits.";
  $("texts").replaceChildren(...(current ? texts(current) : [nothing]));
  $("facts").textContent = current ? facts(current) : "";
  $("facts").className = current?.flagged ? "flagged" : "";
  $("reasons").textContent = current?.reasons.map((each) => audit.explained[each]).join(" ") ?? "";
  for (const button of $("verdicts").children) {
    button.disabled = !current;
    button.setAttribute("aria-pressed", Boolean(current) && button.value === verdicts.of(current));
  }
  $("undo").disabled = !earlier.length;
  $("clear").disabled = !current || !verdicts.of(current);

  const count = (pairs, test) => pairs.filter(test).length;
  const warning = verdicts.isKept ? "" : ". This browser cannot keep them: download before you leave";
  $("progress").value =
    `${count(audit.pairs, filters.reviewed)} reviewed, ${count(audit.pairs, isChanged)} changed${warning}`;
  const sample = audit.pairs.slice(0, SAMPLE_SIZE);
  const value = count(sample, filters.reviewed);
  Object.assign($("sampled"), { max: sample.length, value, title: `${value} of the first ${sample.length}` });

  $("list").replaceChildren(...queue.slice(0, listed).map((pair) => {
    const item = element("li", [...texts(pair), element("div", [facts(pair)], "quiet")]);
    item.setAttribute("aria-current", pair === current);
    item.onclick = () => focusOn(pair);
    return item;
  }));
  $("more").hidden = listed >= queue.length;
}

function focusOn(pair) {
  current = pair;
  show();
  $("texts").scrollTop = 0;
  $("focus").scrollIntoView({ block: "nearest" });
}

function select() {
  const wanted = $("search").value.trim().toLowerCase();
  const holds = (pair) => [pair.row, pair.id, ...pair.texts.map((pieces) => pieces.join(""))].join("\n");
  queue = audit.pairs.filter(filters[$("filter").value]).filter((pair) => holds(pair).toLowerCase().includes(wanted));
  if ($("order").value === "worst") queue.sort((a, b) => b.wrong - a.wrong);
  current = queue.find(filters.open) ?? queue[0];
  listed = LISTED_AT_ONCE;
  show();
}

function judge(label) {
  if (!current) return;
  earlier.push([current, verdicts.of(current)]);
  verdicts.set(current, label);
  const later = queue.slice(queue.indexOf(current) + 1);
  focusOn(label ? (later.find(filters.open) ?? later[0]) : current);
}

function undo() {
  if (!earlier.length) return;
  const [pair, label] = earlier.pop();
  verdicts.set(pair, label);
  focusOn(pair);
}

function move(step) {
  const index = current ? queue.indexOf(current) : queue.length;
  focusOn(queue[Math.max(0, Math.min(index + step, queue.length - 1))]);
}

function download() {
  // The byte order mark tells Excel that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", verdicts.asCsv()]));
  Object.assign(document.createElement("a"), { href, download: audit.download }).click();
}

function isOnScreen() {
  const { top, bottom } = $("texts").getBoundingClientRect();
  return top >= -1 && bottom <= innerHeight + 1;
}

const keys = {
  1: () => judge("1"),
  0: () => judge("0"),
  Delete: () => judge(""),
  Backspace: undo,
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  s: () => move(1),
};
document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (!keys[event.key] || hasModifier || event.target.matches("input, select")) return;
  event.preventDefault();
  // Only a pair that the reviewer has seen is judged: not by a held key, and not off the screen.
  if (event.repeat) return;
  if (isOnScreen()) keys[event.key]();
  else $("focus").scrollIntoView({ block: "start" });
});

// The second click of a double click would land on the next pair, and so would a later Space.
function onClick(button, act) {
  button.onclick = ({ detail }) => {
    if (detail) button.blur();
    if (detail < 2) act();
  };
}
for (const button of $("verdicts").children) onClick(button, () => judge(button.value));
onClick($("undo"), undo);
onClick($("skip"), () => move(1));
onClick($("back"), () => move(-1));
onClick($("clear"), () => judge(""));
onClick($("download"), download);
onClick($("more"), () => {
  listed += 10 * LISTED_AT_ONCE;
  show();
});
$("search").oninput = select;
for (const menu of [$("filter"), $("order")]) {
  menu.onchange = () => {
    menu.blur();
    select();
  };
}
window.addEventListener("storage", () => {
  verdicts.load();
  show();
});

history.scrollRestoration = "manual";
select();
