// The timeline: a lane for each verdict, so that one breach shows among a million other records.

const LANES = ["breach", "deny", "event", "allow"];
const LABEL_WIDTH = 56, AXIS_HEIGHT = 18, BAR_WIDTH = 4;

class Timeline {
  /** @param {Records} records @param {(span: [number, number]) => void} onZoom */
  constructor(records, onZoom) {
    this.records = records;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    /** @type {Uint32Array} */ this.selection = new Uint32Array();
    /** @type {[number, number]} */ this.span = [0, 1];
    /** @type {[number, number] | undefined} */ this.drag = undefined;
    /** @type {Uint32Array[]} */ this.counts = [];
    this.listenForDrags(onZoom);
    new ResizeObserver(() => this.show(this.selection, this.span)).observe(this.canvas);
  }

  get plotWidth() {
    return Math.max(BAR_WIDTH, this.canvas.clientWidth - LABEL_WIDTH);
  }

  /** @param {number} x */
  timeAt(x) {
    const share = Math.max(0, Math.min(1, (x - LABEL_WIDTH) / this.plotWidth));
    return this.span[0] + share * (this.span[1] - this.span[0]);
  }

  /** @param {(span: [number, number]) => void} onZoom */
  listenForDrags(onZoom) {
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = [event.offsetX, event.offsetX];
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!this.drag) return;
      this.drag[1] = event.offsetX;
      this.draw();
    });
    this.canvas.addEventListener("pointerup", () => {
      if (!this.drag) return;
      const left = Math.min(...this.drag), right = Math.max(...this.drag);
      const margin = right - left < BAR_WIDTH ? 2 * BAR_WIDTH : 0;
      this.drag = undefined;
      onZoom([this.timeAt(left - margin), this.timeAt(right + margin)]);
    });
  }

  /** @param {Uint32Array} selection @param {[number, number]} span */
  show(selection, span) {
    const bars = Math.floor(this.plotWidth / BAR_WIDTH);
    const scale = bars / Math.max(1, span[1] - span[0]);
    const { shapes, shapeNumbers, times } = this.records;
    this.selection = selection;
    this.span = span;
    this.counts = LANES.map(() => new Uint32Array(bars));
    const lanes = shapes.map((shape) => this.counts[LANES.indexOf(shape.verdict)]);
    for (const i of selection)
      lanes[shapeNumbers[i]][Math.min(bars - 1, Math.floor((times[i] - span[0]) * scale))]++;
    this.draw();
  }

  draw() {
    const { canvas } = this, width = canvas.clientWidth, height = canvas.clientHeight;
    const style = getComputedStyle(canvas);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(`--${name}`);
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const laneHeight = Math.floor((height - AXIS_HEIGHT) / LANES.length);
    this.counts.forEach((counts, lane) => {
      const floor = (lane + 1) * laneHeight, most = Math.max(...counts);
      pen.fillStyle = colour("line");
      pen.fillRect(0, floor, width, 1);
      pen.fillStyle = colour(LANES[lane]);
      pen.fillText(LANES[lane], 0, floor - 6);
      counts.forEach((count, bar) => {
        const tall = count && 5 + count / most * (laneHeight - 9);
        pen.fillRect(LABEL_WIDTH + bar * BAR_WIDTH, floor - tall, BAR_WIDTH - 1, tall);
      });
    });
    pen.fillStyle = colour("faint");
    this.drawAxis(pen, height - 4);
    pen.globalAlpha = 0.25;
    if (this.drag) pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height - AXIS_HEIGHT);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} y */
  drawAxis(pen, y) {
    const DAY = 86400e6, steps = Math.max(1, Math.floor(this.plotWidth / 170));
    const severalDays = this.span[1] - this.span[0] > DAY;
    pen.fillText("UTC", 0, y);
    for (let step = 0; step <= steps; step++) {
      const x = LABEL_WIDTH + step / steps * this.plotWidth, time = this.timeAt(x);
      pen.textAlign = step === 0 ? "left" : step === steps ? "right" : "center";
      pen.fillText(severalDays ? isoTime(time).slice(0, 16).replace("T", " ") : clockTime(time), x, y);
    }
  }
}
