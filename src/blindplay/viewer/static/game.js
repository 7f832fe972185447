// One game. It holds the present step and turn, and keeps every panel at that place.

import { remember } from "viewer/address.js";
import { el, put, redraw } from "viewer/dom.js";
import { loadJournal } from "viewer/journal.js";
import * as panels from "viewer/panels.js";
import { get, sleep } from "viewer/source.js";
import { Stage } from "viewer/stage.js";
import { Timeline } from "viewer/timeline.js";
import { Transcript } from "viewer/transcript.js";

const FRAME_SHARE = 0.2; // of a step's time, for each frame of an animation
const TERMS_MS = 10_000; // the terms take a reading of the whole journal, so a live game's lag
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class GameView {
  #entry;
  #report;
  #journal;
  #weights;
  #step = 0;
  #turn = 0;
  #drawing = 0; // counts moves, so that a slow page never draws over a later one
  #playing = null;
  #termsDue = 0;
  #termsVersion = null;

  #moves = {
    first: () => this.#move(0),
    back: () => this.#move(this.#step - 1),
    forward: () => this.#move(this.#step + 1),
    last: () => this.#move(this.#journal.lastStep, this.#journal.lastTurn),
    toggle: () => (this.#playing ? this.pause() : this.#play()),
  };
  #stage;
  #timeline = new Timeline(async (step, turn, kind) => {
    await this.#move(step, turn);
    if (kind) this.#transcript.reveal(`.callout.${kind}`);
  });
  #transcript = new Transcript((step) => this.#move(step), (turn) => this.#moveToTurn(turn));
  #heading = el("div.top");
  #ledger = el("div");
  #levels = el("div");
  #terms = el("div");

  /** `report(error)` tells the reader of a failure. */
  constructor(entry, run, report) {
    this.key = entry.key;
    this.#entry = entry;
    this.#report = report;
    this.#stage = new Stage(run.palette, this.#moves);
    this.node = el(
      "div.game-view",
      {},
      this.#heading,
      this.#timeline.node,
      this.#stage.node,
      this.#transcript.node,
      el("aside", {}, this.#ledger, this.#levels, this.#terms),
    );
  }

  async open(run, { step, turn }) {
    this.pause();
    if (!this.#journal) this.#adopt(run, await loadJournal(this.key));
    const { game, lastStep, lastTurn } = this.#journal;
    if (step !== undefined) await this.#show(step, turn);
    else if (game.ended) await this.#show(0);
    else await this.#show(lastStep, lastTurn);
    this.#loadTerms().catch(this.#report);
  }

  /** Take in what has been written since. A reader at the end is kept at the end. */
  async refresh(run) {
    const journal = await loadJournal(this.key);
    const old = this.#journal;
    const state = ({ game }) => JSON.stringify([game.version, game.problems]);
    if (state(journal) !== state(old)) {
      const atEnd = this.#step === old.lastStep && this.#turn === old.lastTurn;
      this.#adopt(run, journal);
      if (atEnd && !this.#playing) await this.#go(journal.lastStep, journal.lastTurn);
      else await this.#show(this.#step, this.#turn, this.#stage.frame);
    }
    await this.#loadTerms();
  }

  onKey(event) {
    const { key, target, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === " " && target.matches("summary, select, [type=checkbox], button:focus-visible")) return;
    if (key.startsWith("Arrow") && target.matches("select, [aria-label=Frame]")) return;
    const action = {
      ArrowLeft: shiftKey ? () => this.#moveToTurn(this.#turn - 1) : this.#moves.back,
      ArrowRight: shiftKey ? () => this.#moveToTurn(this.#turn + 1) : this.#moves.forward,
      Home: this.#moves.first,
      End: this.#moves.last,
      " ": this.#moves.toggle,
      ",": () => this.#stage.showFrame(this.#stage.frame - 1),
      ".": () => this.#stage.showFrame(this.#stage.frame + 1),
      c: () => this.#stage.toggleChanges(),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  pause() {
    this.#playing = null;
    this.#stage.setPlaying(false);
  }

  async #play() {
    const playing = (this.#playing = Symbol());
    const stage = this.#stage;
    const goesOn = () => this.#playing === playing;
    stage.setPlaying(true);
    if (this.#step === this.#journal.lastStep) await this.#go(0);
    while (goesOn() && this.#step < this.#journal.lastStep) {
      await this.#go(this.#step + 1, undefined, 0);
      while (goesOn() && stage.frame < stage.frameCount - 1) {
        await sleep((1000 / stage.speed) * FRAME_SHARE);
        if (goesOn()) stage.showFrame(stage.frame + 1);
      }
      await sleep(1000 / stage.speed);
    }
    if (goesOn()) this.pause();
  }

  #adopt(run, journal) {
    this.#journal = journal;
    this.#weights = run.weights;
    put(this.#heading, panels.heading(this.#entry, journal.game, run.games));
    this.#timeline.draw(journal);
  }

  async #loadTerms() {
    const { version, ended } = this.#journal.game;
    if (version === this.#termsVersion || (!ended && Date.now() < this.#termsDue)) return;
    [this.#termsVersion, this.#termsDue] = [version, Date.now() + TERMS_MS];
    put(this.#terms, panels.terms(await get(`games/${this.key}/terms`), this.#weights));
  }

  /** A move by the reader, which ends playing. */
  #move(step, turn) {
    this.pause();
    return this.#go(step, turn);
  }

  /** Go to a turn's first action, or to the board that it saw if it played none. */
  #moveToTurn(number) {
    const turn = clamp(number, 0, this.#journal.lastTurn);
    const [before, end] = this.#journal.span(turn);
    this.#move(turn && end > before ? before + 1 : before, turn);
  }

  /** Show a place, and put it in the address bar. */
  #go(step, turn, frame) {
    const shown = this.#show(step, turn, frame).catch((error) => {
      this.pause();
      this.#report(error);
    });
    const implied = this.#turn === this.#journal.turnOf(this.#step);
    if (this.node.isConnected) {
      remember({ game: this.key, step: this.#step, turn: implied ? null : this.#turn });
    }
    return shown;
  }

  async #show(wantedStep, wantedTurn, frame) {
    const journal = this.#journal;
    const step = clamp(wantedStep, 0, journal.lastStep);
    const [before, end] = journal.span(wantedTurn);
    const turn = before <= step && step <= end ? wantedTurn : journal.turnOf(step);
    [this.#step, this.#turn] = [step, turn];
    this.#timeline.point(step, turn);

    const drawing = ++this.#drawing;
    const [detail, drawTranscript] = await Promise.all([
      journal.step(step),
      this.#transcript.prepare(journal, step, turn),
    ]);
    if (drawing !== this.#drawing) return;
    this.#stage.show(journal, step, detail, turn > journal.turnOf(step));
    if (frame !== undefined) this.#stage.showFrame(frame);
    drawTranscript();
    const goals = journal.goalsAt(step, turn);
    const level = journal.levelOf(step);
    const thinks = journal.lastTurn > 0;
    redraw(this.#ledger, [thinks, goals], () => thinks && panels.ledger(goals));
    redraw(this.#levels, [journal.game.version, level], () => panels.levels(journal, level));
  }
}
