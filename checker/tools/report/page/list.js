// The list of records. Only the rows in view exist, so its cost does not grow with the log.

const ROW_HEIGHT = 24;
/** Browsers cap an element's height, so a longer list scrolls by proportion. */
const TALLEST_LIST = 4e6;

class RecordList {
  /** @param {Records} records @param {Run[]} runs @param {(path: string) => string} shorten */
  constructor(records, runs, shorten) {
    this.runs = runs;
    this.records = records;
    this.shorten = shorten;
    /** @type {Uint32Array} */ this.selection = new Uint32Array();
    this.chosen = -1;
    this.drawn = { first: 0, fitting: 0 };
    this.view = byId("list");
    this.view.addEventListener("scroll", () => this.drawIfMoved());
    this.view.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.drawIfMoved()).observe(this.view);
  }

  /** @param {Uint32Array} selection */
  show(selection) {
    this.selection = selection;
    byId("list-extent").style.height = `${Math.min(selection.length * ROW_HEIGHT, TALLEST_LIST)}px`;
    this.view.scrollTop = 0;
    this.choose(-1);
  }

  geometry() {
    const fitting = Math.floor(this.view.clientHeight / ROW_HEIGHT);
    const lastFirst = Math.max(0, this.selection.length - fitting);
    const travel = Math.max(1, this.view.scrollHeight - this.view.clientHeight);
    const first = Math.round(Math.min(1, this.view.scrollTop / travel) * lastFirst);
    return { fitting, lastFirst, travel, first };
  }

  /** Drawing replaces the rows, which would lose a click that has begun on one. */
  drawIfMoved() {
    const { first, fitting } = this.geometry();
    if (first !== this.drawn.first || fitting !== this.drawn.fitting) this.draw();
  }

  draw() {
    const { first, fitting } = this.geometry();
    this.drawn = { first, fitting };
    const rows = [];
    for (let at = first; at < Math.min(first + fitting, this.selection.length); at++)
      rows.push(this.row(at));
    byId("list-rows").replaceChildren(...rows);
  }

  /** @param {number} at a position in the selection */
  row(at) {
    const { records } = this, index = this.selection[at], shape = records.shape(index);
    const target = this.shorten(records.targets[index]);
    const aside = [shape.host, records.details[index]].filter(Boolean).join("  ");
    const row = element("div", `record ${shape.verdict}`,
      faint(clockTime(records.times[index])),
      faint(String(records.pids[index])),
      shape.verdict === "breach" && shape.error ? tag("deny", "attempt")
        : tag(shape.verdict, shape.verdict),
      element("span", "", shape.action),
      element("span", "", isEscape(shape) ? tag("escape", `\u21b7 ${shape.cause}`) : "",
              target && `${target}  `, faint(aside)),
      faint(shape.program?.split("/").pop() ?? ""));
    row.classList.toggle("flagged", shape.attention);
    row.classList.toggle("chosen", at === this.chosen);
    row.addEventListener("click", () => this.choose(at === this.chosen ? -1 : at));
    return row;
  }

  /** @param {number} at a position in the selection, or -1 */
  choose(at) {
    this.chosen = at;
    byId("details").hidden = at < 0;
    byId("way").hidden = at < 0 || this.records.shape(this.selection[at]).verdict === "event";
    if (at >= 0) {
      this.describe(this.selection[at]);
      this.keepChosenInView();
    }
    this.draw();
  }

  /** The details take their room from the list. */
  keepChosenInView() {
    const { first, fitting, lastFirst, travel } = this.geometry();
    const top = Math.max(this.chosen - fitting + 1, Math.min(first, this.chosen));
    if (top !== first) this.view.scrollTop = top / lastFirst * travel;
  }

  /** @param {number} index */
  describe(index) {
    const { records } = this, { attention, ...shape } = records.shape(index);
    const fields = {
      target: records.targets[index], detail: records.details[index], ...shape,
      pid: records.pids[index], time: isoTime(records.times[index]), line: records.lines[index],
    };
    const run = this.runs.find((candidate) => candidate.run === shape.run);
    drawWay(byId("way"), records.shape(index), run?.layer ?? "shim");
    byId("details").replaceChildren(...Object.entries(fields)
      .filter(([, value]) => value !== "")
      .flatMap(([name, value]) => [element("dt", "", name), element("dd", "", String(value))]));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (!step || !this.selection.length) return;
    event.preventDefault();
    const wanted = this.chosen < 0 ? this.geometry().first : this.chosen + step;
    this.choose(Math.max(0, Math.min(wanted, this.selection.length - 1)));
  }
}
