// What the cards do: all of them in a dialog, and one that is clicked in a note beside it.

import { data } from "./data.js";
import { byId, element } from "./dom.js";

const NOTE_MARGIN = 6;

let chosenCard = null;

export function openGuide() {
  const entries = data.cards.map(([name, text]) =>
    element("div", "", element("dt", "", name), element("dd", "", text)),
  );
  byId("cards").replaceChildren(...entries);
  byId("goal").textContent = data.goal;
  byId("rules").textContent = data.rules;
  byId("guide").showModal();
}

export function closeNote() {
  if (byId("note").contains(document.activeElement)) byId("moves").focus({ preventScroll: true });
  chosenCard?.classList.remove("chosen");
  chosenCard = null;
  byId("note").hidden = true;
}

// Below the card, or above it where there is more room.
function placeNote() {
  const card = chosenCard.getBoundingClientRect();
  const { style, offsetWidth, offsetHeight } = byId("note");
  const below = innerHeight - card.bottom;
  const fitsBelow = below >= Math.min(offsetHeight + 2 * NOTE_MARGIN, card.top);
  const top = fitsBelow ? card.bottom + NOTE_MARGIN : card.top - offsetHeight - NOTE_MARGIN;
  const within = (wanted, room) => Math.max(Math.min(wanted, room - NOTE_MARGIN), NOTE_MARGIN);
  const { clientWidth } = document.documentElement;
  style.left = `${within(card.left + (card.width - offsetWidth) / 2, clientWidth - offsetWidth)}px`;
  style.top = `${within(top, innerHeight - offsetHeight)}px`;
}

function openNote(card, moves) {
  const name = card.dataset.card;
  const text = new Map(data.cards).get(name);
  closeNote();
  if (!text && !moves.length) return;
  chosenCard = card;
  card.classList.add("chosen");
  const heading = element("h2", "", name ?? card.textContent);
  byId("note").replaceChildren(heading, element("p", "", text), ...moves);
  byId("note").hidden = false;
  placeNote();
  moves[0]?.focus({ preventScroll: true });
}

// `movesAt` gives a button for each move that can be played at a place.
export function listenToCards(movesAt = () => []) {
  document.addEventListener("click", ({ target }) => {
    const card = target.closest("[data-card], [data-place]");
    if (card && card !== chosenCard) return openNote(card, movesAt(card.dataset.place));
    // A first click only shows a card, so that reading one never plays it.
    const moves = byId("note").querySelectorAll("button");
    if (card && moves.length === 1) moves[0].click();
    else if (!byId("note").contains(target)) closeNote();
  });
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeNote());
  for (const change of ["scroll", "resize"]) {
    addEventListener(change, () => chosenCard && placeNote());
  }
  byId("help").addEventListener("click", openGuide);
  byId("guide").addEventListener("click", ({ target }) => {
    if (target === byId("guide") || target === byId("close")) byId("guide").close();
  });
}
