// The table, from panels that were drawn in Python.

import { data } from "./data.js";
import { byId, element } from "./dom.js";

const ROW_GAP = 10;
const CLEARANCE = 4;
const SEATS_ABREAST = [2, 3, 4, 5]; // on a phone: the fewest that bring all focal seats into sight

function panelOf(number) {
  const [width, height, shapes, seat, aside] = data.panels[number];
  return { width, height, shapes, seat, aside };
}

// On a narrow screen: the middle of the table, the focal seats, the seats after them, and the rest.
function narrowOrder({ seat, aside }, focal) {
  const players = data.names.length;
  if (seat === null) return aside ? 2 + players : 0;
  return focal.includes(seat) ? 1 : 2 + ((seat - (focal[0] ?? 0) + players) % players);
}

function panelMarkup(panel, { focal }) {
  const { width, height, shapes, seat, aside } = panel;
  const share = width / data.rowWidth;
  const classes = [share > 1 / 3 ? "wide" : "narrow"];
  if (focal.includes(seat)) classes.push("focal");
  if (seat === null && !aside) classes.push("middle");
  return `<svg viewBox="0 0 ${width} ${height}" class="${classes.join(" ")}"
    style="--share: ${share}; --width: ${width}px; --order: ${narrowOrder(panel, focal)}"
    >${shapes.map((shape) => data.shapes[shape]).join("")}</svg>`;
}

export function showBoard(frame) {
  const [, game, moment] = frame.title.match(/^(.*: )?(.*)$/s);
  byId("title").replaceChildren(element("span", "game", game), moment);
  byId("status").textContent = frame.status;
  byId("status").title = frame.status;
  const rows = frame.rows.map((row) => row.map(panelOf));
  const inPlay = rows.filter((row) => !row.every(({ aside }) => aside));
  const markup = (row) =>
    `<div class="row">${row.map((panel) => panelMarkup(panel, frame)).join("")}</div>`;
  byId("board").innerHTML = inPlay.map(markup).join("");
  byId("reference").innerHTML = rows
    .filter((row) => !inPlay.includes(row))
    .map(markup)
    .join("");
  const height = inPlay.reduce((sum, [first]) => sum + first.height + ROW_GAP, -ROW_GAP);
  byId("stage").style.setProperty("--aspect", data.rowWidth / height);
}

function spanOf(selector) {
  const boxes = [...byId("board").querySelectorAll(selector)].map((e) => e.getBoundingClientRect());
  return {
    top: Math.min(...boxes.map(({ top }) => top)),
    bottom: Math.max(...boxes.map(({ bottom }) => bottom)),
  };
}

// The focal seats come first, and the middle of the table too if there is room. This is not
// scrollIntoView, which would also scroll a notebook around the page.
export function scrollToFocalSeats() {
  const dock = byId("dock").getBoundingClientRect();
  const isBeside = dock.left >= byId("board").getBoundingClientRect().right;
  const top = document.querySelector("header").getBoundingClientRect().bottom + CLEARANCE;
  const bottom = (isBeside ? innerHeight : dock.top) - CLEARANCE;
  const fits = (span) => span.bottom - span.top <= bottom - top;
  const count = byId("board").querySelectorAll(".focal").length;
  for (const abreast of SEATS_ABREAST) {
    byId("board").style.setProperty("--abreast", abreast);
    if (count <= abreast || fits(spanOf(".focal"))) break;
  }
  const wanted = [spanOf(".middle, .focal")].find(fits) ?? spanOf(".focal");
  const most = wanted.top - top;
  const least = Math.min(wanted.bottom - bottom, most);
  if (Number.isFinite(most)) scrollBy(0, Math.min(Math.max(0, least), most));
}
