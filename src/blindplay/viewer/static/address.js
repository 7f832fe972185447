// A place in the run as a URL: #game=KEY&step=N, with &turn=N where the step does not imply it.

export function link(place) {
  const given = Object.entries(place).filter(([, value]) => value != null);
  return `#${new URLSearchParams(given)}`;
}

export function currentPlace() {
  const query = new URLSearchParams(location.hash.slice(1));
  const number = (name) => (/^\d+$/.test(query.get(name)) ? Number(query.get(name)) : undefined);
  return { game: query.get("game"), step: number("step"), turn: number("turn") };
}

const PAUSE_MS = 120; // browsers refuse to rewrite the address much more often than this
let resting = false;
let waiting = null;

/** Show a place in the address bar, without adding to the browser's history. */
export function remember(place) {
  if (resting) {
    waiting = { place, from: location.hash };
    return;
  }
  history.replaceState(null, "", link(place));
  resting = true;
  setTimeout(() => {
    const next = waiting;
    [resting, waiting] = [false, null];
    if (next?.from === location.hash) remember(next.place);
  }, PAUSE_MS);
}
