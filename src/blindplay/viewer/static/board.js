// The board: a canvas of one pixel a cell, under a drawing of the click and the changes.

import { el, put, svg } from "viewer/dom.js";
import { SIDE } from "viewer/journal.js";

export class Board {
  #palette;
  #cells = new Uint8Array(SIDE * SIDE);
  #pointer = null;
  #canvas = el("canvas", { width: SIDE, height: SIDE, role: "img", "aria-label": "The board" });
  #changes = svg("g", { class: "changes" });
  #click = svg("g", { class: "click" });
  #hover = svg("g", { class: "hover" });
  #readout = el("output.readout");
  node = el(
    "div.board",
    {
      onpointermove: (event) => this.#point(event),
      onpointerdown: (event) => this.#point(event),
      onpointerleave: (event) => event.pointerType === "mouse" && this.#point(null),
    },
    this.#canvas,
    svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, this.#changes, this.#click, this.#hover),
    this.#readout,
  );

  constructor(palette) {
    this.#palette = palette;
  }

  /** Draw `cells`. `click` is [row, col], and `before` a board to highlight changes against. */
  draw(cells, click, before) {
    this.#cells = cells;
    const image = new ImageData(SIDE, SIDE);
    image.data.fill(255);
    cells.forEach((colour, place) => image.data.set(this.#palette[colour].rgb, 4 * place));
    this.#canvas.getContext("2d").putImageData(image, 0, 0);
    put(this.#click, click && target(...click));
    put(this.#changes, before && changes(cells, before));
    this.#describe();
  }

  #point(event) {
    const box = this.#canvas.getBoundingClientRect();
    const cell = (offset) => Math.max(0, Math.min(SIDE - 1, Math.floor((offset / box.width) * SIDE)));
    this.#pointer = event && [cell(event.clientY - box.top), cell(event.clientX - box.left)];
    this.#describe();
  }

  #describe() {
    if (!this.#pointer) {
      put(this.#readout);
      put(this.#hover);
      return;
    }
    const [row, col] = this.#pointer;
    const value = this.#cells[row * SIDE + col];
    const { letter, name } = this.#palette[value];
    put(this.#readout, `row ${row}, col ${col} · ${name} (${letter}, ${value})`);
    this.#readout.classList.toggle("high", row >= SIDE / 2); // out of the pointer's way
    put(this.#hover, outlinedCell(row, col));
  }
}

/** A light line on a dark one shows on every colour. */
const outlined = (d) => ["dark", "light"].map((tone) => svg("path", { class: tone, d }));
const outlinedCell = (row, col) => outlined(`M${col} ${row}h1v1h-1z`);

/** A ring to find a click by, round the very cell. */
const target = (row, col) => [
  ["dark", "light"].map((tone) => svg("circle", { class: tone, cx: col + 0.5, cy: row + 0.5, r: 2.2 })),
  outlinedCell(row, col),
];

/** A veil over what stayed the same, and a line round what changed. */
function changes(cells, before) {
  const changed = (row, col) =>
    col >= 0 && col < SIDE && cells[row * SIDE + col] !== before[row * SIDE + col];
  let veil = `M0 0h${SIDE}v${SIDE}H0z`;
  let edges = "";
  for (let row = 0; row < SIDE; row++) {
    for (let col = 0; col < SIDE; col++) {
      if (!changed(row, col)) continue;
      veil += `M${col} ${row}v1h1v-1z`;
      if (!changed(row - 1, col)) edges += `M${col} ${row}h1`;
      if (!changed(row + 1, col)) edges += `M${col} ${row + 1}h1`;
      if (!changed(row, col - 1)) edges += `M${col} ${row}v1`;
      if (!changed(row, col + 1)) edges += `M${col + 1} ${row}v1`;
    }
  }
  return [svg("path", { class: "veil", d: veil }), outlined(edges)];
}
