// What the player thought, ran and saw: the present turn in full, between its neighbours.

import { el, iconButton, redraw } from "viewer/dom.js";
import { compact, count, dollars, plural } from "viewer/format.js";
import { highlight } from "viewer/highlight.js";
import { range } from "viewer/journal.js";
import { pictureUrl } from "viewer/source.js";

const [TURNS_BEFORE, TURNS_AFTER] = [1, 3];
const MARGIN = 28; // pixels kept round what is scrolled into view
const CHIPS = 60; // actions listed at once
const LISTS = 6; // in a turn with more lists of actions, only the present one is spelt out

export class Transcript {
  #go;
  #goToTurn;
  #turn = 0;
  #lists = []; // the present turn's lists of actions
  #heading = el("h2");
  #body = el("div.turns", { tabindex: 0 });
  node = el("section.card.transcript", { "aria-label": "Transcript" }, this.#heading, this.#body);

  /** `go(step)` and `goToTurn(turn)` move the view. */
  constructor(go, goToTurn) {
    this.#go = go;
    this.#goToTurn = goToTurn;
  }

  /** Fetch what a place needs, and return the function that draws it. */
  async prepare(journal, step, turn) {
    const numbers = range(
      Math.max(0, turn - TURNS_BEFORE),
      Math.min(journal.lastTurn, turn + TURNS_AFTER),
    );
    const turns = await Promise.all(
      numbers.map(async (number) => {
        const events = await journal.turn(number);
        return { number, events, span: journal.span(number), inherited: number < journal.game.inherited_turns };
      }),
    );
    const parts = inOrder(turns.find(({ number }) => number === turn));
    const stretches = parts.filter(({ type }) => type === "actions");
    const folded = ({ first, last }) => stretches.length > LISTS && (step < first || step > last);
    const lists = await Promise.all(
      stretches.map((part) => (folded(part) ? part : listed(journal, part, step))),
    );
    return () => {
      this.#drawHeading(journal, turn);
      const changed = redraw(this.#body, [turn, turns], () => {
        this.#lists = [];
        return turns.map((one) =>
          one.number === turn ? this.#open(journal, one, parts) : this.#closed(one),
        );
      });
      if (changed && turn !== this.#turn) this.#body.scrollTop = 0;
      this.#turn = turn;
      lists.forEach((list, place) => {
        const node = this.#lists[place];
        node.classList.toggle("table", journal.lastTurn === 0);
        node.classList.toggle("clicks", !!list.steps?.some(({ action }) => action?.startsWith("click")));
        redraw(node, [list, list.steps && step], () => this.#chips(list, step));
      });
      if (journal.lastTurn === 0) this.reveal("[aria-current]");
    };
  }

  /** Scroll the transcript, but never the page, until something is in view. */
  reveal(selector) {
    const node = this.#body.querySelector(selector);
    if (!node) return;
    const top = node.offsetTop - MARGIN;
    const least = top + node.offsetHeight + 2 * MARGIN - this.#body.clientHeight;
    this.#body.scrollTop = Math.max(least, Math.min(top, this.#body.scrollTop));
  }

  #drawHeading(journal, turn) {
    if (journal.lastTurn === 0) {
      redraw(this.#heading, false, () => "Actions");
      return;
    }
    redraw(this.#heading, true, () => [
      el("span"),
      el(
        "span.buttons",
        {},
        iconButton("back", "Previous turn (Shift+←)", () => this.#goToTurn(this.#turn - 1)),
        iconButton("forward", "Next turn (Shift+→)", () => this.#goToTurn(this.#turn + 1)),
      ),
    ]);
    this.#heading.firstChild.textContent = `Turn ${count(turn)} of ${count(journal.lastTurn)}`;
  }

  #closed(turn) {
    const onclick = () => this.#goToTurn(turn.number);
    return el("button.turn-line", { onclick }, turnLine(turn, gist(turn.events)));
  }

  #open(journal, turn, parts) {
    const seen = new Set(); // a picture is in both the result and the message that carries it
    const pictures = (event) =>
      event.pictures.filter((name) => !seen.has(name) && seen.add(name)).map((name) => {
        if (event.missing.includes(name)) return el("p.missing", {}, `Picture ${name} is missing.`);
        const onclick = ({ target }) => target.classList.toggle("large");
        const image = el("img.picture", { alt: "A picture that the player saw", onclick });
        pictureUrl(`games/${journal.key}/pictures/${name}`).then(
          (url) => (image.src = url),
          (error) => (image.alt = error.message),
        );
        return image;
      });
    const draw = (part) => {
      if (part.type !== "actions") return BLOCKS[part.type]?.(part, turn.events, pictures);
      this.#lists.push(el("div.chips"));
      return block(journal.lastTurn ? "Actions" : null, this.#lists.at(-1));
    };
    const usage = turn.events.find(({ type, dropped }) => type === "reply" && !dropped)?.usage;
    return el(
      "article.turn",
      {},
      journal.lastTurn > 0 && el("div.turn-line", {}, turnLine(turn, usage && spent(usage))),
      parts.length ? parts.map(draw) : el("p.empty", {}, "Nothing was written here."),
    );
  }

  #chips({ first, last, steps }, present) {
    const chip = ({ number, action, effect, state, solved }) => {
      const tone = solved ? "solved" : state === "dead" ? "died" : effect === "board" ? "moved" : "idle";
      const onclick = () => this.#go(number);
      const title = `history[${number - 1}]`; // as the player and its reports count
      const attributes = { onclick, title, "aria-current": number === present && "step" };
      return el(`button.chip.${tone}`, attributes, el("small", {}, number), action);
    };
    const more = (number, words, step) =>
      number > 0 && el("button.chip.more", { onclick: () => this.#go(step) }, `${count(number)} ${words}`);
    if (!steps) return more(last - first + 1, last > first ? "actions" : "action", first);
    const [from, to] = [steps[0].number, steps.at(-1).number];
    return [more(from - first, "earlier", from - 1), steps.map(chip), more(last - to, "later", to + 1)];
  }
}

/** A turn's events, with an "actions" part wherever steps were played between them. */
function inOrder({ events, span: [before, end] }) {
  const parts = [];
  let played = before;
  for (const event of [...events.filter(({ step }) => step <= end), { step: end }]) {
    if (event.step > played) parts.push({ type: "actions", first: played + 1, last: event.step });
    played = event.step;
    if (event.type) parts.push(event);
  }
  return parts;
}

/** The stretch of an "actions" part that lies nearest the present step. */
async function listed(journal, { first, last }, present) {
  const nearest = Math.max(first, Math.min(last, present));
  const from = nearest - ((nearest - first) % CHIPS);
  const steps = range(from, Math.min(last, from + CHIPS - 1)).map(async (number) => {
    const { action, effect, state } = await journal.step(number);
    return { number, action, effect, state, solved: journal.solvedAt.includes(number) };
  });
  return { first, last, steps: await Promise.all(steps) };
}

function turnLine({ number, span: [before, end], inherited }, middle) {
  return [
    el("b", {}, number ? `Turn ${count(number)}` : "Opening", inherited && " (inherited)"),
    el("span", {}, middle),
    el("small", {}, end > before ? plural(end - before, "action") : "no action"),
  ];
}

function gist(events) {
  const { text, reasoning, code, calls, report } = events.find(({ dropped }) => !dropped) ?? {};
  return (text || reasoning || code || calls?.[0]?.code || report || "").slice(0, 200);
}

function spent({ input_tokens, cached_tokens, output_tokens, cost }) {
  const cached = cached_tokens ? ` (${compact(cached_tokens)} cached)` : "";
  const price = cost == null ? "" : ` · ${dollars(cost)}`;
  return `${compact(input_tokens)} tokens in${cached} · ${compact(output_tokens)} out${price}`;
}

const block = (title, ...content) => el("div.block", {}, title && el("h3", {}, title), content);
const prose = (title, text) => text && block(title, el("p.prose", {}, text));
// A long unbroken run is a row of a board, which wrapping would make unreadable.
const monospaced = (text, tone = "plain") =>
  el(`pre.${tone}${/[A-Z\da-f]{32}/.test(text) ? "" : ".wrapped"}`, {}, text);
const printed = (title, text, tone) => text && block(title, monospaced(text, tone));
const callout = (kind, title, text) =>
  el(`div.callout.${kind}`, {}, el("b", {}, title), text && el("p.prose", {}, text));
const gallery = (images) => images.length > 0 && block("Pictures", el("div.pictures", {}, images));

const REPLY_TITLES = { turn: "Reply", summary: "Summary", "second opinion": "Second opinion" };
const PROMPT_TITLES = {
  system: "System prompt",
  user: "Message to the model",
  tool: "Result, as sent to the model",
};
const promptTitle = ({ role, purpose, keeps_turns, calls_as_text }) =>
  [
    keeps_turns ? "New system prompt, with the turns so far kept" : PROMPT_TITLES[role],
    purpose !== "turn" && `for a ${purpose}`,
    calls_as_text && "asking for code in fenced blocks",
  ]
    .filter(Boolean)
    .join(", ");

function keptReply(reply, events) {
  // An adviser's calls run in a workspace of its own, and only what it was told is journalled.
  const advice = reply.purpose === "second opinion";
  const told = ({ id }) => events.find(({ call_id }) => call_id === id);
  const notRun = ({ code, problem }) => block(`Code, not run${problem ? `: ${problem}` : ""}`, highlight(code));
  const advisersCall = (call) =>
    call.problem || !told(call)
      ? notRun(call)
      : [block("The adviser's code", highlight(call.code)), printed("What the adviser got back", told(call).text)];
  return [
    prose(advice ? "The adviser's reasoning" : "Reasoning", reply.reasoning),
    // A summary that was used is shown once, with its compaction.
    !events.some(({ summary }) => summary === reply.text.trim()) &&
      prose(REPLY_TITLES[reply.purpose], reply.text),
    reply.cut_off && callout("note", "The reply was cut off at the output cap"),
    advice
      ? reply.calls.map(advisersCall)
      : reply.calls
          .filter(({ code }) => !events.some((event) => event.type === "call" && event.code === code))
          .map(notRun),
  ];
}

function droppedReply({ refusal, cut_off, reasoning, text, calls, usage }) {
  const why = refusal ? `refused: ${refusal}` : cut_off ? "cut off" : "of no use";
  const written = [reasoning, text, ...calls.map(({ code }) => code)].filter(Boolean).join("\n\n");
  const fate = `It was paid for (${spent(usage)}), but is no part of the conversation, and nothing in it ran.`;
  return [
    callout("dropped", `A reply was dropped (${why})`, fate),
    written && el("details", {}, el("summary", {}, "The dropped reply"), monospaced(written)),
  ];
}

// How each type of event is drawn.
const BLOCKS = {
  reply: (reply, events) => (reply.dropped ? droppedReply(reply) : keptReply(reply, events)),
  call: ({ code }) => block("Code", highlight(code)),
  result: (result, _, pictures) => [
    printed(result.ok ? "Output" : "Output: the code failed", result.output, result.ok ? "plain" : "failed"),
    printed("Report", result.report),
    gallery(pictures(result)),
  ],
  prompt: (prompt, _, pictures) => [
    el("details", {}, el("summary", {}, promptTitle(prompt)), monospaced(prompt.text)),
    gallery(pictures(prompt)),
  ],
  mispredict: ({ detail }) => callout("mispredict", "Failed prediction", detail),
  alert: ({ kind, stage, text }) => callout("alert", `Alert: ${kind}, stage ${stage}`, text),
  compaction: ({ summary }) => callout("compaction", "The conversation was compacted", summary),
  goal: ({ number, status, text }) => callout("goal", `Goal ${number}: ${status}`, text),
  note: ({ text }) => callout("note", "Note", text),
  trim: () => callout("compaction", "The conversation was trimmed, as the server would not take it"),
  idle: () => callout("note", "The reply had no code to run"),
  look: () => callout("note", "The player was shown the whole board again"),
  rewind: ({ action, cause }) =>
    callout("note", `The game failed on ${action}, and was put back; no action was counted`, cause),
  fork: ({ run, level }) => callout("note", `The fork begins here, at level ${level}: all before is from ${run}`),
  resume: () => callout("resume", "The game was resumed"),
  end: ({ reason, detail }) => callout(reason === "win" ? "level" : "note", `Stopped: ${reason}`, detail),
};
