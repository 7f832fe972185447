// The page: its header, the choice of view, and the polling that keeps a served run current.

import { currentPlace } from "viewer/address.js";
import { el, notice, put, redraw } from "viewer/dom.js";
import { GameView } from "viewer/game.js";
import { Overview } from "viewer/overview.js";
import { get, live } from "viewer/source.js";

const POLL_MS = 1000;
const byId = (id) => document.getElementById(id);

let run = await get("run");
let failure = null;
const overview = new Overview();
let view = overview;

function drawHeader() {
  const { game } = currentPlace();
  const entry = run.games.find(({ key }) => key === game);
  const unknown = game && !entry && `This run has no game “${game}”.`;
  const notices = [failure, unknown, ...run.problems].filter(Boolean);
  document.title = [entry?.name, run.title, "blindplay"].filter(Boolean).join(" · ");
  redraw(byId("crumbs"), [run.title, entry], () => [
    el("a", { href: "#" }, run.title),
    entry && el("span", {}, entry.name),
  ]);
  redraw(byId("labels"), run.labels, () =>
    run.labels.map(([label, meaning]) => el("span.pill.warn", { title: meaning }, label)),
  );
  redraw(byId("notices"), notices, () => notices.map(notice));
}

function report(error) {
  failure = error.message;
  drawHeader();
}

async function route() {
  const place = currentPlace();
  const entry = run.games.find(({ key }) => key === place.game);
  if (view.key !== entry?.key) {
    view.pause?.();
    view = entry ? new GameView(entry, run, report) : overview;
    scrollTo(0, 0);
  }
  drawHeader();
  const opened = view;
  if (!opened.node.isConnected) put(byId("view"), el("p.empty", {}, "Reading the journal…"));
  await opened.open(run, place);
  if (view === opened && !view.node.isConnected) put(byId("view"), view.node);
  run = await get("run"); // some labels are known only once a journal has been read
  drawHeader();
}

async function poll() {
  try {
    if (!document.hidden) {
      run = await get("run");
      if (view.node.isConnected) await view.refresh(run);
      else if (failure) await route();
      failure = null;
      drawHeader();
    }
  } catch (error) {
    report(error);
  }
  schedule();
}

const schedule = () => setTimeout(poll, view.incomplete && !failure && !document.hidden ? 0 : POLL_MS);

addEventListener("hashchange", () => route().catch(report));
addEventListener("keydown", (event) => view.node.isConnected && view.onKey?.(event));
await route().catch(report);
if (live) schedule();
