// The game as data.py gives it.

import { byId } from "./dom.js";

export let data = null;

export function load(given) {
  if (given.glyphs !== data?.glyphs) byId("glyphs").innerHTML = given.glyphs;
  if (given.darkStyle !== data?.darkStyle) byId("dark").textContent = given.darkStyle;
  data = given;
}

// The seats whose score fell in this step, or else those whose score rose.
function scorersAt(step) {
  const [before, after] = [Math.max(step - 1, 0), step].map((each) => data.timeline.scores[each]);
  const seats = [...after.keys()];
  const fallen = seats.filter((seat) => after[seat] < before[seat]);
  return fallen.length ? fallen : seats.filter((seat) => after[seat] > before[seat]);
}

export function framesOf(observer) {
  return observer.frames.map(([step, interlude, [title, status], rows, events], position) => {
    const decision = interlude ? null : data.decisions[step];
    return {
      position,
      step,
      interlude,
      rows,
      title: data.words[title],
      status: data.words[status],
      events: events.map(([kind, text]) => ({ kind: data.words[kind], text: data.words[text] })),
      acting: decision?.seat ?? null,
      // The seats to keep in sight.
      focal: decision ? [decision.seat] : scorersAt(step),
      // Legal moves, and any opinion of them, would give another seat's cards away.
      decision: decision && ["all", decision.seat].includes(observer.key) ? decision : null,
    };
  });
}
