// Keeps this browser's verdicts, and writes them as CSV. A verdict is an event, with a value and a
// time, under its pair's key. Of this browser's event and the table's, the later stands.
"use strict";

// Reading the cookies waits until Chromium has registered this page. A storage that is opened
// before that, even by a listener for its events, may be empty and keep nothing, with no error.
try {
  void document.cookie;
} catch {} // A sandboxed page has no cookies, and no storage to wait for.

const EVENTS = "lnrc-event-", UNDATED = "lnrc-verdict-", TAKEN_BACK = "withdrawn";
const COLUMNS = ["row", "text_a", "text_b", "given_label", "predicted_label", "reason",
  "review_order", "review_weight", "pair_key", "corrected_label", "verdict_history"];

// As page.py writes it. `labels` has the given labels of every pair of the input, shown or not.
const audit = JSON.parse(document.getElementById("data").textContent);
const shown = new Map(audit.pairs.map((pair) => [pair.pair_key, pair]));
const unsaved = {}; // What the browser has refused to store.
let stored, own, keysByStart;

function filed(key) {
  const last = shown.get(key)?.verdict_history?.split(" | ").at(-1);
  const [, value = "", time = ""] = last?.match(/^(\w+)(?: at (\S+))?/) ?? [];
  return { value, time };
}
const latest = (key) => own.get(key) ?? filed(key);
const verdictOn = (key) => latest(key).value.replace(TAKEN_BACK, ""); // "1", "0" or "".

function load() {
  try {
    stored = { ...localStorage, ...unsaved };
  } catch {
    stored = unsaved;
  }
  const under = (prefix) => Object.keys(stored).filter((name) => name.startsWith(prefix) && stored[name])
    .map((name) => [name.slice(prefix.length), JSON.parse(stored[name])]);
  const stands = ([key, { value, time }]) => time > filed(key).time || value === filed(key).value;
  const events = new Map([...under(UNDATED).map(migrated), ...under(EVENTS)]);
  own = new Map([...events].filter(([key]) => key in audit.labels).filter(stands));
}

// An earlier release stored no time, under a key that ignores capitals and spaces. Its entry is
// older than any event, and counts unless the table has a verdict that it had not seen.
function migrated([name, entry]) {
  keysByStart ??= Object.groupBy(Object.keys(audit.labels), (key) => key.slice(1, 11));
  const keys = keysByStart[name.padStart(13, "0").slice(0, 10)] ?? [];
  const holds = (key, side) => entry.cells.includes(shown.get(key)?.[side].replaceAll('"', '""'));
  const key = keys.find((each) => keys.length === 1 || (holds(each, "text_a") && holds(each, "text_b")));
  const isSeen = ["", entry.label, entry.filed, ...entry.sent].includes(filed(key).value.replace(TAKEN_BACK, ""));
  const [review_order, review_weight] = entry.cells.split(",").slice(-2), time = new Date(0).toISOString();
  return [isSeen && key, { value: entry.label || TAKEN_BACK, time, review_order, review_weight }];
}

function store(name, text) {
  try {
    localStorage[name] = text;
    delete unsaved[name];
  } catch {
    unsaved[name] = text;
  }
  load();
}

// Returns a function that undoes the verdict. Until the next download, that leaves no trace of it.
function record(pair, verdict) {
  const { pair_key: key, review_order, review_weight } = pair;
  const [entry, before, download] = [stored[EVENTS + key] ?? "", verdictOn(key), stored.lnrcDownload];
  // The event that this one replaces may have been timed by a clock that is ahead.
  const time = new Date(Math.max(Date.now(), Date.parse(latest(key).time) + 1 || 0)).toISOString();
  store(EVENTS + key, JSON.stringify({ value: verdict || TAKEN_BACK, time, review_order, review_weight }));
  return () => (download === stored.lnrcDownload ? store(EVENTS + key, entry) : record(pair, before));
}

function download() {
  store("lnrcDownload", String(Math.random()));
  const quoted = (cell) => `"${String(cell ?? "").replace(/^[-+=@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [...own].map(([pair_key, { value, time, ...drawn }]) => {
    const verdict = { pair_key, corrected_label: value, verdict_history: `${value} at ${time}` };
    const row = { ...shown.get(pair_key), ...drawn, ...verdict };
    return `${COLUMNS.map((name) => quoted(row[name]))}\r\n`;
  });
  // The byte order mark tells Excel that this is UTF-8.
  const href = URL.createObjectURL(new Blob([`\ufeff${COLUMNS}\r\n`, ...lines]));
  Object.assign(document.createElement("a"), { href, download: audit.download }).click();
}
