// The whole run: its totals, a sortable table of games, and the plot.

import { link } from "viewer/address.js";
import { checkbox, el, notice, redraw, stat } from "viewer/dom.js";
import * as format from "viewer/format.js";
import { plot } from "viewer/plot.js";
import { get } from "viewer/source.js";

const { count, sum } = format;

const nameCell = (game) =>
  el(
    "a.game",
    { href: link({ game: game.key }) },
    el("img.thumbnail", { src: game.thumbnail, alt: "" }),
    el("span", {}, el("b", {}, game.game_id), el("small", {}, game.detail)),
  );

const meter = (share) =>
  el("span.meter", {}, el("span", { style: { width: `${100 * (share || 0)}%` } }));

const outOf = (part, whole) => [count(part), whole ? el("small", {}, ` / ${count(whole)}`) : null];

// Each column: its heading, what it sorts by, and its cell.
const COLUMNS = [
  ["Game", (game) => game.name, nameCell],
  ["Score", (game) => game.score, (game) => [format.score(game.score), meter(game.score / 100)]],
  ["Levels", (game) => game.levels_completed, (game) => outOf(game.levels_completed, game.levels)],
  ["Actions / baseline", (game) => game.actions, (game) => outOf(game.actions, format.baseline(game))],
  ["Tokens", (game) => game.tokens, (game) => format.compact(game.tokens || null)],
  ["Cost", (game) => game.cost, (game) => format.dollars(game.cost)],
  ["Stop reason", format.stopReason, (game) => [format.stopPill(game), damagePill(game)]],
];

const damagePill = (game) =>
  game.problems.length > 0 && el("span.pill.bad", { title: game.problems.join(" ") }, "damaged");

export class Overview {
  #run;
  #data = { games: [] };
  #terms = new Map(); // by game: its reward terms, and the version that they were computed from
  #showTerms = false;
  #sort = { heading: null, sign: 1 };
  #rows = new Map();

  #head = el("div");
  #headings = el("tr");
  #body = el("tbody");
  #plot = el("section.card.plot");
  node = el(
    "div.overview",
    {},
    this.#head,
    el(
      "section.card.games",
      {},
      el("h2", {}, "Games", checkbox("Reward terms", (event) => this.#toggleTerms(event))),
      el("div.scroll", {}, el("table", {}, el("thead", {}, this.#headings), this.#body)),
    ),
    this.#plot,
  );

  /** Whether the server has journals still to read. */
  get incomplete() {
    return this.#data.games.length < this.#run?.games.length;
  }

  open(run) {
    return this.refresh(run);
  }

  async refresh(run) {
    this.#run = run;
    const entries = new Map(run.games.map((entry) => [entry.key, entry]));
    const data = await get("overview");
    data.games = data.games.map((game) => ({ ...entries.get(game.key), ...game }));
    this.#data = data;
    this.#draw();
    if (this.node.isConnected) await this.#loadTerms();
  }

  async #toggleTerms(event) {
    this.#showTerms = event.target.checked;
    this.node.classList.toggle("with-terms", this.#showTerms);
    this.#draw();
    await this.#loadTerms();
  }

  async #loadTerms() {
    for (const { key, version } of this.#data.games) {
      if (!this.#showTerms || this.#terms.get(key)?.version === version) continue;
      this.#terms.set(key, { version, values: await get(`games/${key}/terms`) });
      this.#drawTable();
    }
  }

  #draw() {
    const { games, score } = this.#data;
    const unread = this.#run.games.length - games.length;
    const versions = games.map((game) => game.version);
    redraw(this.#head, [versions, this.#run], () => head(this.#run, games, score, unread));
    redraw(this.#plot, versions, () => plot(games));
    this.#drawTable();
  }

  #columns() {
    const termColumn = (name) => {
      const value = (game) => this.#terms.get(game.key)?.values[name];
      return [`Reward: ${name}`, value, (game) => format.term(value(game))];
    };
    return [...COLUMNS, ...(this.#showTerms ? this.#run.terms.map(termColumn) : [])];
  }

  #drawTable() {
    const columns = this.#columns();
    const { heading, sign } = this.#sort;
    redraw(this.#headings, columns.length, () => columns.map(([name]) => this.#heading(name)));
    for (const cell of this.#headings.children) {
      cell.ariaSort = cell.textContent === heading ? (sign > 0 ? "ascending" : "descending") : null;
    }
    const value = columns.find(([name]) => name === heading)?.[1];
    const games = value ? this.#data.games.toSorted(by(value, sign)) : this.#data.games;
    const rows = games.map((game) => {
      if (!this.#rows.has(game.key)) this.#rows.set(game.key, el("tr"));
      const row = this.#rows.get(game.key);
      const state = [game.version, game.problems, columns.length, this.#terms.get(game.key)];
      redraw(row, state, () => columns.map(([, , cell]) => el("td", {}, cell(game))));
      return row;
    });
    redraw(this.#body, games.map((game) => game.key), () => rows);
  }

  #heading(heading) {
    const onclick = () => {
      const first = ["Game", "Stop reason"].includes(heading) ? 1 : -1;
      this.#sort = { heading, sign: this.#sort.heading === heading ? -this.#sort.sign : first };
      this.#drawTable();
    };
    return el("th", { scope: "col" }, el("button", { onclick }, heading));
  }
}

/** A comparison that puts missing values last in both directions. */
const by = (value, sign) => (one, other) => {
  const [a, b] = [value(one), value(other)];
  if (a == null || b == null) return (a == null) - (b == null);
  return sign * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
};

function head(run, games, score, unread) {
  const total = (name) => sum(games.map((game) => game[name]));
  const those = (test) => games.filter(test).length;
  const unfinished = those((game) => !game.ended);
  const stopped = those((game) => game.ended && game.cut_short);
  const damaged = those((game) => game.problems.length);
  const cached = total("cached_tokens") / total("input_tokens");
  const facts = [...run.facts, run.created && format.moment(run.created)].filter(Boolean);
  const of = `of ${format.plural(run.games.length, "game")}`;
  return [
    el("div.title", {}, el("h1", {}, run.title), el("p", {}, facts.join(" · "))),
    unread > 0 && notice(`Reading the journals: ${games.length} ${of} so far.`),
    unfinished > 0 && notice(`The run is unfinished: no end yet for ${unfinished} ${of}.`),
    stopped > 0 && notice(`The run is incomplete: play was cut short for ${stopped} ${of}.`),
    damaged > 0 && notice(`The journal is damaged for ${damaged} ${of}; what is left is shown.`),
    el(
      "dl.totals",
      {},
      stat("Score", format.score(score), score == null ? "no baselines" : "%"),
      stat("Games won", count(those((game) => game.stop_reason === "win")), `/ ${games.length}`),
      stat("Levels", count(total("levels_completed")), `/ ${count(total("levels"))}`),
      stat("Actions", count(total("actions"))),
      stat(
        "Tokens",
        format.compact(total("tokens") || null),
        cached > 0 && `${Math.round(100 * cached)}% cached`,
      ),
      stat("Cost", format.dollars(those((game) => game.cost != null) ? total("cost") : null)),
    ),
  ];
}
