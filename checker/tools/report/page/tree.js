// The process tree. A branch is built when it is first opened.

/**
 * @typedef {object} Process
 * @property {number} id
 * @property {number} [parent]
 * @property {"child" | "replaced" | "guessed"} [link]
 * @property {string} run
 * @property {number} pid
 * @property {string} [resolved]
 * @property {string} [command]
 * @property {"allow" | "deny" | "breach"} verdict
 * @property {number} denials
 * @property {number} breaches
 */

/**
 * The totals count the process and all beneath it.
 * @typedef {{process: Process, children: Branch[], size: number, denials: number,
 *            breaches: number}} Branch
 */

const CHILDREN_SHOWN = 15, DEEPEST_INDENT = 12;
const LINK_NOTES = {
  child: "",
  replaced: "same process",
  guessed: "through a subshell; place guessed",
};

class ProcessTree {
  /** @param {Process[]} processes parents first @param {(process: Process) => void} onChoose */
  constructor(processes, onChoose) {
    this.onChoose = onChoose;
    /** @type {Branch[]} */ this.roots = [];
    /** How many more rows may be built by opening branches unasked. */
    this.allowance = 0;
    /** @type {Map<number | undefined, Branch>} */
    const branches = new Map();
    for (const process of processes) {
      const branch = {
        process, children: [], size: 1,
        denials: process.denials + Number(process.verdict === "deny"),
        breaches: process.breaches + Number(process.verdict === "breach"),
      };
      branches.set(process.id, branch);
      (branches.get(process.parent)?.children ?? this.roots).push(branch);
    }
    for (const branch of [...branches.values()].reverse()) {
      const parent = branches.get(branch.process.parent);
      if (!parent) continue;
      parent.size += branch.size;
      parent.denials += branch.denials;
      parent.breaches += branch.breaches;
    }
  }

  /** @param {number} rows about how many to open up */
  draw(rows) {
    this.allowance = rows;
    byId("tree").replaceChildren();
    this.appendBranches(byId("tree"), this.roots, 0);
    this.allowance = 0;
  }

  /** @param {HTMLElement} parent @param {Branch[]} branches @param {number} depth */
  appendBranches(parent, branches, depth) {
    this.allowance -= Math.min(branches.length, CHILDREN_SHOWN);
    appendPaged(parent, branches, CHILDREN_SHOWN, (branch) => this.render(branch, depth));
  }

  /** @param {Branch} branch @param {number} depth */
  render(branch, depth) {
    const children = element("div", depth < DEEPEST_INDENT ? "children" : "children deep");
    const line = element("div", "process");
    /** @param {boolean} open */
    const setOpen = (open) => {
      if (open && !children.firstChild) this.appendBranches(children, branch.children, depth + 1);
      children.hidden = !open;
      toggle.textContent = open ? "\u25be" : "\u25b8";
      toggle.setAttribute("aria-expanded", String(open));
      line.replaceChildren(toggle, ...this.label(branch, open));
    };
    const toggle = button("toggle", () => {
      setOpen(Boolean(children.hidden));
      toggle.focus();
    });
    toggle.setAttribute("aria-label", "Children");
    toggle.style.visibility = branch.children.length ? "" : "hidden";
    setOpen(branch.children.length > 0 && this.allowance > 0 && depth < 4 * DEEPEST_INDENT);
    return element("div", "", line, children);
  }

  /**
   * A closed branch answers for everything beneath it.
   * @param {Branch} branch
   * @param {boolean} open
   */
  label(branch, open) {
    const { process } = branch, { denials, breaches } = open ? process : branch;
    const name = process.resolved?.split("/").pop() ?? "";
    const claimed = process.command?.split(" ")[0].split("/").pop();
    const command = button("command", () => this.onChoose(process), process.command ?? name);
    command.title = `${process.resolved}\n${process.command ?? ""}`;
    const notes = [
      claimed === name ? "" : `(${name})`,
      LINK_NOTES[process.link ?? "child"],
      !open && branch.size > 1 ? `+${formatCount(branch.size - 1)}` : "",
    ];
    const parts = [faint(String(process.pid)), command, ...notes.filter(Boolean).map(faint)];
    if (open && process.verdict !== "allow") parts.push(tag(process.verdict, process.verdict));
    if (breaches) parts.push(tag("breach", counted(breaches, "breach", "breaches")));
    if (denials) parts.push(tag("deny", `${formatCount(denials)} denied`));
    return parts;
  }
}
