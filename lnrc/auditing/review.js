// The audit's page: shows one pair to judge, takes keys and clicks, and lists the other pairs.
const SAMPLE_SIZE = 200, MOST_SKIPPED = 50, WORDS = { 1: "match", 0: "no match" };
const WORD = new RegExp(`(${audit.character}|(?:(?!${audit.character})[^\\s\\p{P}])+)`, "u");
const EXPLAINED = {
  "contradictory repeat": "The same pair has the other label elsewhere in the file.",
  "broken triangle": "Both texts are paired with a third, and those labels imply the other one.",
  "training dynamics": "A network disagreed with this label while it trained on it.",
  "cross-fitted model": "A model of the words, which has not seen this pair, disagrees.",
  "sentence encoder": "The pretrained encoder disagrees.",
  "given probabilities": "Your own model disagrees.",
  "other votes": "Some annotators chose the other label.",
  "reviewer's verdict": "A reviewer has judged this pair.",
  none: "Nothing speaks against this label.",
};

const $ = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const verdictOf = (pair) => verdictOn(pair.pair_key);
const changedBy = (key) => [...audit.labels[key]].filter((label) => verdictOn(key) && label !== verdictOn(key));
const filters = {
  all: () => true,
  open: (pair) => !verdictOf(pair),
  flagged: (pair) => pair.flags,
  reviewed: verdictOf,
  changed: (pair) => changedBy(pair.pair_key).length,
};
const earlier = []; // Each judged pair, with the function that undoes its verdict.
let queue, current;

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function marked(text, other) {
  const known = new Set(other.toLowerCase().split(WORD));
  const mark = (piece, index) => (index % 2 && !known.has(piece.toLowerCase()) ? element("mark", [piece]) : piece);
  return element("div", text.split(WORD).map(mark), { dir: "auto" });
}
const texts = (pair) => [marked(pair.text_a, pair.text_b), marked(pair.text_b, pair.text_a)];

const facts = (pair) => [
  `Row ${pair.row}${pair.id ? `, id ${pair.id}` : ""}`,
  `labelled ${WORDS[pair.given_label]}`,
  `${(100 - 100 * pair.label_quality).toFixed(1)}% likely to be wrong`,
  pair.rows.length > 1 && `the pair has ${pair.rows.length} rows`,
  "votes_against" in pair && `votes: ${pair.votes_for_match} for a match, ${pair.votes_against} against`,
  verdictOf(pair) && `verdict: ${WORDS[verdictOf(pair)]}`,
].filter(Boolean).join(" · ");

function showProgress() {
  const judged = [...new Set([...shown.keys(), ...own.keys()])].filter(verdictOn);
  $("judged").value = judged.length.toLocaleString("en");
  $("changed").value = count(judged.flatMap(changedBy).length, "label");
  $("unsaved").hidden = !Object.keys(unsaved).length;
  const sample = audit.pairs.slice(0, SAMPLE_SIZE + MOST_SKIPPED);
  const [value, max] = [sample.filter(verdictOf).length, Math.min(SAMPLE_SIZE, sample.length)];
  const skipped = sample.findLastIndex(verdictOf) + 1 - value;
  const enough = `The sample is enough. ${skipped ? `${count(skipped, "skipped pair")} will widen the interval.` : ""}`;
  $("sample").value = value < max ? `${value} of the ${max} verdicts that measure the noise rate` : enough;
  Object.assign($("sampled"), { value, max });
}

function show() {
  const skipped = queue.filter(filters.open).length;
  const left = skipped ? `You have skipped ${count(skipped, "pair")}: "Not reviewed" lists them.` : "Download your verdicts.";
  const nothing = queue.length ? `That was the last pair here. ${left}` : "No pair on this page fits.";
  $("texts").replaceChildren(...(current ? texts(current) : [nothing]));
  $("facts").textContent = current ? facts(current) : "";
  $("facts").className = current?.flags ? "flagged" : "";
  $("reasons").textContent = current?.reason.split("; ").map((each) => EXPLAINED[each]).join(" ") ?? "";
  for (const button of $("verdicts").children) {
    button.disabled = !current;
    button.ariaPressed = Boolean(current) && button.value === verdictOf(current);
  }
  $("undo").disabled = !earlier.length;
  $("takeBack").disabled = !current || !verdictOf(current);
  [...$("list").children].forEach((item, index) => {
    item.ariaCurrent = queue[index] === current;
    item.lastChild.textContent = facts(queue[index]);
  });
  showProgress();
}

function list(more) {
  for (const pair of queue.slice($("list").children.length).slice(0, more)) {
    const onclick = () => {
      $("focus").focus();
      focusOn(pair);
    };
    $("list").append(element("button", [...texts(pair), element("div", [], { className: "quiet" })], { onclick }));
  }
  $("more").hidden = $("list").children.length === queue.length;
  show();
}

function focusOn(pair) {
  current = pair;
  show();
  $("texts").scrollIntoView({ block: "nearest" });
}

function findPairs() {
  const plain = (text) => text.normalize("NFKC").toLowerCase();
  const wanted = plain($("search").value).trim(), row = wanted.match(/^row\s*(\d+)$/)?.[1];
  const holds = (text) => wanted.split(/\s+/).every((word) => text.includes(word));
  const fits = ({ rows, id, text_a, text_b }) =>
    row ? rows.includes(Number(row)) : holds(plain([rows, id && `id ${id}`, text_a, text_b].join(" ")));
  queue = audit.pairs.filter(filters[$("filter").value]).filter(fits);
  if ($("order").value === "worst") queue.sort((a, b) => a.label_quality - b.label_quality);
  current = queue.find(filters.open) ?? queue[0];
  const flags = queue.reduce((sum, pair) => sum + pair.flags, 0);
  $("found").value = `${count(queue.length, "pair")}, with ${count(flags, "flagged label")}`;
  $("list").replaceChildren();
  list(100);
}

function judge(verdict) {
  const later = queue.slice(queue.indexOf(current) + 1);
  const next = later.find(filters.open) ?? (verdictOf(current) ? later[0] : undefined);
  earlier.push([current, record(current, verdict)]);
  focusOn(verdict ? next : current);
}

function undo() {
  const [pair, restore] = earlier.pop();
  restore();
  focusOn(pair);
}

const move = (step) => focusOn(queue[Math.max(0, (current ? queue.indexOf(current) : queue.length) + step)]);

document.onkeydown = (event) => {
  const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}"]`);
  if (!button || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  // Only a pair that the reviewer has seen is judged: not off the screen, and not by a held key.
  const { top, bottom } = $("texts").getBoundingClientRect();
  if (top < -1 || bottom > innerHeight + 1) $("focus").scrollIntoView();
  else if (!event.repeat) button.click();
};
// The second click of a double click would judge the next pair, and so would a later Space.
$("verdicts").onclick = ({ target, detail }) => target.value && detail < 2 && judge(target.value);
document.onclick = ({ target, detail }) => detail && target.closest("button")?.blur();
window.onstorage = () => {
  load();
  show();
};
history.scrollRestoration = "manual";
load();
findPairs();
