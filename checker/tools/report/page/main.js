// Ties the summary, the tree, the timeline and the list to one query.

/** The timeline and the list, and the controls that narrow them. */
class Explorer {
  /** @param {Summary} summary @param {(path: string) => string} shorten */
  constructor(summary, shorten) {
    this.summary = summary;
    this.records = new Records();
    this.list = new RecordList(this.records, summary.runs, shorten);
    this.timeline = new Timeline(this.records, (span) => this.narrow({ span }));
    /** @type {[number, number]} */ this.wholeSpan = [0, 1];
    /** @type {Query} */ this.query = { search: "", verdict: "", action: "" };
    this.listen();
  }

  listen() {
    let pause = 0;
    const readControls = () => this.narrow({
      search: control("search").value,
      verdict: control("verdict").value,
      action: control("action").value,
    });
    byId("controls").addEventListener("input", () => {
      clearTimeout(pause);
      pause = setTimeout(readControls, this.records.length > 50000 ? 200 : 0);
    });
    byId("reset").addEventListener("click", () => this.ask({}));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === byId("search")) return;
      event.preventDefault();
      byId("search").focus();
    });
  }

  async load() {
    await this.records.load(() => {
      byId("matches").textContent = `Loading\u2026 ${counted(this.records.length, "record")}`;
    });
    let first = Infinity, last = 0;
    for (const time of this.records.times) {
      if (time && time < first) first = time;
      if (time > last) last = time;
    }
    this.wholeSpan = [Math.min(first, last), last];
    this.narrow({});
  }

  /**
   * Starts a new query.
   * @param {Partial<Query>} query
   */
  ask(query) {
    this.query = { search: "", verdict: "", action: "", ...query };
    control("search").value = this.query.search;
    control("verdict").value = this.query.verdict;
    control("action").value = this.query.action;
    this.narrow({});
    byId("explorer").scrollIntoView({ block: "nearest" });
  }

  /**
   * Changes part of the query.
   * @param {Partial<Query>} change
   */
  narrow(change) {
    this.query = { ...this.query, ...change };
    const selection = this.records.select(this.query);
    this.list.show(selection);
    this.timeline.show(selection, this.query.span ?? this.wholeSpan);
    this.drawStatus(selection.length);
  }

  /** @param {number} matches */
  drawStatus(matches) {
    const { process, span } = this.query, { records, selected } = this.summary;
    const leftOut = Number(byId("summary").dataset.leftOut);
    byId("matches").textContent = [
      `${formatCount(matches)} of ${counted(this.records.length, "record")}`,
      selected < records && `filters left ${formatCount(records - selected)} out of this page`,
      leftOut && `${formatCount(leftOut)} more did not fit in this page`,
    ].filter(Boolean).join("; ");
    byId("chips").replaceChildren(
      process ? this.chip(`pid ${process.pid}`, { process: undefined }) : "",
      span ? this.chip(span.map(clockTime).join(" to "), { span: undefined }) : "");
  }

  /** @param {string} words @param {Partial<Query>} removal */
  chip(words, removal) {
    return button("chip", () => this.narrow(removal), `${words} \u00d7`);
  }
}

/**
 * If all the runs share a workspace, paths within it are shown as relative.
 * @param {Run[]} runs
 * @returns {(path: string) => string}
 */
function pathShortener(runs) {
  const shared = runs[0]?.workspace && runs.every((run) => run.workspace === runs[0].workspace);
  const prefix = shared ? `${runs[0].workspace}/` : "";
  return (path) => (path.startsWith(prefix) && path.slice(prefix.length)) || path;
}

/**
 * What finds the records behind a row of the summary.
 * @param {Row} row
 * @param {string} topic
 * @returns {Partial<Query>}
 */
function queryFor(row, topic) {
  if (topic === "escapes") return { search: `${row.target} ${row.note}`, verdict: "escape" };
  return { search: row.target ?? "", action: topic === "failed" ? "" : row.action ?? "" };
}

function main() {
  /** @type {Summary} */
  const summary = JSON.parse(byId("summary").textContent ?? "");
  const shorten = pathShortener(summary.runs);
  const explorer = new Explorer(summary, shorten);
  const tree = new ProcessTree(summary.processes.rows, (process) => explorer.ask({ process }));
  drawSummary(summary, shorten,
              (row, topic) => explorer.ask(queryFor(row, topic)));
  tree.draw(25);
  byId("expand").addEventListener("click", () => tree.draw(2000));
  byId("collapse").addEventListener("click", () => tree.draw(0));
  return explorer.load();
}

/** Settles once every record can be searched. */
const loaded = main();
