// A reviewer's verdicts on the audit's page: keeps them in the browser, and writes them as CSV.
// Each is stored under its pair's key, so it outlives a new audit and changes to the input.
"use strict";

class Verdicts {
  static PREFIX = "lnrc-verdict-";

  // `audit` is the page's data, as page.py writes it.
  constructor(audit) {
    this.audit = audit;
    this.entries = new Map();
    this.isKept = true;
    this.load();
    for (const pair of audit.pairs) this.reconcile(pair);
  }

  load() {
    try {
      for (const name of Object.keys(localStorage)) {
        if (!name.startsWith(Verdicts.PREFIX)) continue;
        this.entries.set(name.slice(Verdicts.PREFIX.length), JSON.parse(localStorage[name]));
      }
    } catch {
      this.isKept = false;
    }
  }

  // `filed` is the verdict in the audit's table. If it has changed, and not to one that this
  // browser has downloaded, then someone has edited the table since, and that is the later word.
  reconcile(pair) {
    const entry = this.entries.get(pair.key);
    if (!entry || entry.filed === pair.filed) return;
    if (!pair.filed && entry.table !== this.audit.table) return;
    const isEdited = pair.filed ? !entry.sent.includes(pair.filed) : entry.label === entry.filed;
    const label = isEdited ? pair.filed : entry.label;
    this.store(pair.key, { ...entry, label, filed: pair.filed, sent: [], table: this.audit.table });
  }

  store(key, entry) {
    this.entries.set(key, entry);
    try {
      localStorage[Verdicts.PREFIX + key] = JSON.stringify(entry);
    } catch {
      this.isKept = false;
    }
  }

  // "1", "0", or "" for no verdict.
  of(pair) {
    return this.entries.get(pair.key)?.label ?? pair.filed;
  }

  set(pair, label) {
    const { input, table } = this.audit;
    const sent = this.entries.get(pair.key)?.sent ?? [];
    this.store(pair.key, { label, filed: pair.filed, sent, cells: pair.cells, input, table });
  }

  // Every verdict on this input, also those on pairs that the page no longer shows.
  asCsv() {
    const { audit } = this;
    const shown = new Map(audit.pairs.map((pair) => [pair.key, pair]));
    const lines = [audit.header];
    for (const key of new Set([...shown.keys(), ...this.entries.keys()])) {
      const [pair, entry] = [shown.get(key), this.entries.get(key)];
      if (!pair && entry.input !== audit.input) continue;
      const label = pair ? this.of(pair) : entry.label;
      const wasGiven = entry?.filed || entry?.sent.length;
      if (!label && !wasGiven) continue;
      lines.push(`${pair?.row ?? ""},${(pair ?? entry).cells},${label || audit.takenBack}`);
      if (entry) this.store(key, { ...entry, sent: [...new Set([...entry.sent, label])] });
    }
    return `${lines.join("\r\n")}\r\n`;
  }
}
