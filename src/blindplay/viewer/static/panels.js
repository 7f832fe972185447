// The small panels of a game: its heading, goal ledger, levels and reward terms.

import { link } from "viewer/address.js";
import { card, el, icon, notice, stat } from "viewer/dom.js";
import * as format from "viewer/format.js";

const { count } = format;

export function heading(entry, game, entries) {
  const place = entries.findIndex(({ key }) => key === entry.key);
  const neighbour = (offset, name, label) => {
    const other = entries[place + offset];
    const href = other && link({ game: other.key });
    return el("a.square", { href, title: label, "aria-label": label }, icon(name));
  };
  const baseline = format.baseline(game);
  return [
    el(
      "div.heading",
      {},
      entries.length > 1 &&
        el("span.buttons", {}, neighbour(-1, "back", "Previous game"), neighbour(1, "forward", "Next game")),
      el("h1", {}, game.game_id),
      format.stopPill(game),
      el("small", {}, entry.detail),
      el(
        "dl",
        {},
        stat("Score", format.score(game.score)),
        stat("Levels", count(game.levels_completed), `/ ${game.levels}`),
        stat(baseline ? "Actions / baseline" : "Actions", count(game.actions), baseline && `/ ${count(baseline)}`),
        game.tokens > 0 && stat("Tokens", format.compact(game.tokens)),
        game.cost != null && stat("Cost", format.dollars(game.cost)),
      ),
    ),
    game.stop_detail && el("p.prose.ending", {}, `Stopped: ${game.stop_detail}`),
    [...game.problems, unfinished(game)].filter(Boolean).map(notice),
  ];
}

function unfinished(game) {
  if (game.ended) return null;
  if (game.last_time == null) return game.problems.length ? null : "This game has not started.";
  return `This game is unfinished. Its last event was on ${format.moment(1000 * game.last_time)}.`;
}

export function ledger(goals) {
  const tones = { open: "busy", confirmed: "good", "ruled out": "plain" };
  const guess = ({ number, text, status, evidence }) =>
    el(
      "li",
      { "data-status": status },
      el("div", {}, el("small", {}, `Goal ${number}`), el(`span.pill.${tones[status]}`, {}, status)),
      el("p.prose", {}, text),
      evidence.map((line) => el("p.prose.evidence", {}, line)),
    );
  return card(
    "Goal ledger",
    goals.length ? el("ol.goals", {}, goals.map(guess)) : el("p.empty", {}, "No guess so far."),
  );
}

export function levels(journal, present) {
  const { game, key, solvedAt } = journal;
  const row = (actions, place) => {
    const href = actions > 0 && link({ game: key, step: place ? solvedAt[place - 1] + 1 : 0 });
    const solved = place < game.levels_completed;
    return el(
      "tr",
      { "aria-current": place + 1 === present && "true" },
      el("td", {}, el("a", { href }, el(solved ? "i.level" : "i"), place + 1)),
      el("td", {}, count(actions || null)),
      el("td", {}, count(game.baselines?.[place])),
      el("td", {}, format.score(solved ? game.level_scores?.[place] : null)),
    );
  };
  const headings = ["Level", "Actions", "Baseline", "Score"].map((name) => el("th", {}, name));
  return card(
    "Levels",
    el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, game.level_actions.map(row))),
  );
}

export function terms(values, weights) {
  const row = ([name, value]) =>
    el(
      name === "total" ? "tr.total" : "tr",
      {},
      el("td", {}, name),
      el("td", {}, weights?.[name] != null && el("small", { title: "Its weight" }, `${weights[name]} ×`)),
      el("td", {}, format.term(value)),
    );
  return card("Reward terms", el("table", {}, el("tbody", {}, Object.entries(values).map(row))));
}
