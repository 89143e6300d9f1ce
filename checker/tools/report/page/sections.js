// The header and the summary's sections, from the same JSON that `report --json` prints.

/**
 * @typedef {object} Run
 * @property {string} run
 * @property {number} records
 * @property {string} [layer]
 * @property {string} [command]
 * @property {string} [workspace]
 * @property {string} [policy]
 * @property {string} first_time
 * @property {string} last_time
 * @property {number} [status]
 * @property {boolean} reads_unseen
 * @property {boolean} live
 * @property {"none" | "intact" | "unfinished" | "broken"} chain
 * @property {string} [hash]
 */

/**
 * @typedef {{count?: number, paths?: number, target?: string, action?: string, host?: string,
 *            requested?: string, command?: string, program?: string, rule?: string, note?: string,
 *            changes?: string}} Row
 * @typedef {{title: string, meaning?: string, grave: boolean, records: number, row_count: number,
 *            unlisted: number, rows: Row[]}} Section
 * @typedef {{log: string, records: number, selected: number, run_count: number, runs: Run[],
 *            attention: Record<string, Section>, activity: Record<string, Section>,
 *            processes: {records: number, unlisted: number, rows: Process[]}}} Summary
 */

const CHAIN_TAGS = {
  none: ["deny", "no chain"],
  intact: ["good", "chain intact"],
  unfinished: ["breach", "chain unfinished"],
  broken: ["breach", "chain broken"],
};
/** These describe the log itself, so no record stands behind a row. */
const LOG_TOPICS = ["chain_faults", "damaged_lines"];

/** @param {Run} run */
function renderRun(run) {
  const seconds = (Date.parse(run.last_time) - Date.parse(run.first_time)) / 1000;
  const [tone, words] = run.live ? ["good", "still running"] : CHAIN_TAGS[run.chain];
  const chain = tag(tone, words);
  chain.title = run.hash ? `last hash ${run.hash}` : "only check and run write a chain";
  const facts = [
    run.run, `${run.first_time.slice(0, 19).replace("T", " ")} UTC`, `${seconds.toFixed(1)} s`,
    counted(run.records, "record"),
    run.workspace && `workspace ${run.workspace}`,
    run.policy && `policy ${run.policy}`,
    run.layer === "shim" && "the shim logs only the calls that its hooks see",
    run.reads_unseen && "reads that the kernel refused are not logged",
  ];
  return element("div", "run",
    run.layer ? tag("allow", run.layer) : "",
    element("code", "", run.command ?? "no start record"),
    run.status === undefined ? "" : tag(run.status ? "deny" : "good", `exit ${run.status}`),
    chain,
    element("div", "faint", facts.filter(Boolean).join(" \u00b7 ")));
}

/**
 * @param {Row} row
 * @param {(path: string) => string} shorten
 * @param {((row: Row) => void) | undefined} onChoose
 */
function renderRow(row, shorten, onChoose) {
  const subject = [row.action, shorten(row.target ?? "")].filter(Boolean).join(" ");
  const notes = [row.host, row.note, row.changes, row.paths && counted(row.paths, "path"),
                 row.count && row.count > 1 && counted(row.count, "time")];
  const origin = [row.command, row.program && `by ${shorten(row.program)}`,
                  row.requested && `as ${row.requested}`, row.rule && `rule ${row.rule}`];
  const parts = [element("code", "", subject), faint(notes.filter(Boolean).join(" \u00b7 ")),
                 element("div", "faint", origin.filter(Boolean).join(" \u00b7 "))];
  return onChoose ? button("row", () => onChoose(row), ...parts) : element("div", "row", ...parts);
}

/**
 * @param {Section} section
 * @param {string} tone
 * @param {(row: Row) => Node} render
 */
function renderSection(section, tone, render) {
  const heading = element("summary", "", element("b", "", section.title),
    tag(tone, formatCount(section.row_count)), faint(section.meaning ?? ""));
  const topic = element("details", `topic ${tone}`, heading);
  const rows = element("div", "");
  const covered = section.rows.reduce((sum, row) => sum + (row.paths ?? 1), 0);
  topic.setAttribute("open", "");
  appendPaged(rows, section.rows, tone === "allow" ? 15 : 5, render);
  topic.append(rows);
  if (covered < section.row_count || section.unlisted)
    topic.append(faint(`This list is cut short. Its ${counted(section.records, "record")} ` +
                       "can be searched on the timeline."));
  return topic;
}

/**
 * @param {Summary} summary
 * @param {(path: string) => string} shorten
 * @param {(row: Row, topic: string) => void} onChoose
 */
function drawSummary(summary, shorten, onChoose) {
  byId("log").textContent = summary.log;
  appendPaged(byId("runs"), summary.runs, 20, renderRun);
  if (summary.run_count > summary.runs.length)
    byId("runs").append(faint(`${counted(summary.run_count, "run")} in all`));
  for (const group of /** @type {const} */ (["attention", "activity"])) {
    for (const [key, section] of Object.entries(summary[group])) {
      const tone = group === "activity" ? "allow" : section.grave ? "breach" : "deny";
      const home = byId(key === "differences" ? key : group);
      const choose = LOG_TOPICS.includes(key) ? undefined
        : (/** @type {Row} */ row) => onChoose(row, key);
      if (section.records)
        home.append(renderSection(section, tone, (row) => renderRow(row, shorten, choose)));
    }
    if (!byId(group).firstChild) byId(group).append(faint("Nothing in these records."));
  }
  const { records, unlisted } = summary.processes;
  byId("process-count").textContent =
    formatCount(records) + (unlisted ? `, of which ${formatCount(unlisted)} are not shown` : "");
}
