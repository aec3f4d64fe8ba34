// The controls of a table to play at. The server has the game, and this only shows its frames.

import { scrollToFocalSeats } from "./board.js";
import { listenToCards, openGuide } from "./cards.js";
import { follow, NO_SERVER, post } from "./client.js";
import { data, framesOf, load } from "./data.js";
import {
  button,
  byId,
  counted,
  element,
  onKeys,
  onPress,
  percent,
  refill,
  setText,
} from "./dom.js";
import { listenToTimeline } from "./timeline.js";
import { after, atTheEnd, jump, lookThrough, steppingKey, viewer } from "./viewer.js";

const MOVE_MS = 1100; // for which another seat's turn is shown
const DEAF_MS = 300; // for which new buttons ignore clicks, which were meant for those before
const NUMBERED_MOVES = 9;

let state = null; // the server's latest
let allFrames = []; // the viewer has only those reached so far, so that the log spoils nothing
let refusal = "";
let isSending = false;
let wantsReview = false;
let hasQuit = false;
let offer = null; // names the buttons that are shown
let isDeaf = false;
let deafTimer = null;

const isLookingBack = () => !atTheEnd(); // of the frames reached
const isAtPresent = () => viewer.position === allFrames.length - 1;

// Go to a frame that may not have been reached, and on from there until a Reveal or the present.
function reach(position) {
  lookThrough(data.observers[0], allFrames.slice(0, position + 1));
  jump(position);
  if (!isAtPresent() && !allFrames[position].interlude) after(MOVE_MS, () => reach(position + 1));
}

function goOn() {
  if (isLookingBack()) return reach(viewer.frames.length - 1);
  if (isAtPresent()) return;
  if (allFrames[viewer.position].interlude) return reach(viewer.position + 1);
  const stop = allFrames.slice(viewer.position).find(({ interlude }) => interlude);
  reach((stop ?? allFrames.at(-1)).position);
}

async function send(kind, move = "") {
  if (isSending || !state.commands.includes(kind)) return;
  isSending = true;
  refusal = "";
  wantsReview = kind === "review";
  hasQuit = kind === "quit";
  showTurn();
  const answer = await post({ kind, game: state.game, step: state.step, move });
  if (!answer || hasQuit) return;
  refusal = answer;
  isSending = false;
  showTurn();
}

function openReview() {
  wantsReview = false;
  location.assign(`review/${state.game}`);
}

function moveButton(index) {
  const { legal, meanings } = allFrames.at(-1).decision;
  const move = state.moves[index];
  const choice = button(
    "move",
    ({ detail }) => detail < 2 && !isDeaf && send("move", move),
    index < NUMBERED_MOVES && element("kbd", "", `${index + 1}`),
    element("span", "action", legal[index]),
    element("span", "chance"),
    element("span", "meaning", meanings[index]),
  );
  choice.dataset.move = move;
  const light = (isLit) => () => {
    for (const card of cardsOf(index)) card.classList.toggle("lit", isLit);
  };
  for (const event of ["pointerenter", "focus"]) choice.addEventListener(event, light(true));
  for (const event of ["pointerleave", "blur"]) choice.addEventListener(event, light(false));
  return choice;
}

function cardsOf(index) {
  const cards = [...byId("board").querySelectorAll("[data-place]")];
  return cards.filter(({ dataset }) => state.places[index]?.includes(dataset.place));
}

const playableMoves = () => (isAtPresent() && !hasQuit ? [...state.moves.keys()] : []);

// The prompt, and a function that makes the buttons.
function turn() {
  const { acting, interlude, status } = viewer.frames[viewer.position];
  const command = (className, words, act) =>
    button(`command ${className}`, ({ detail }) => detail < 2 && !isDeaf && act(), words);
  if (hasQuit) return ["You have left the table", () => []];
  if (isLookingBack()) return ["Looking back", () => [command("main", "Back to the game", goOn)]];
  if (interlude) return [status, () => [command("main", "Continue", goOn)]];
  if (!isAtPresent()) return ["The others are playing", () => [command("", "Skip", goOn)]];
  if (state.moves.length) return ["Your move", () => playableMoves().map(moveButton)];
  if (state.commands.includes("retry")) {
    return ["The game is paused", () => [command("main", "Ask again", () => send("retry"))]];
  }
  if (state.outcome === null) return [`${data.names[acting]} is thinking`, () => []];
  const tally = state.game
    ? ` You have won ${state.wins} of ${counted(state.game + 1, "game")}.`
    : "";
  return [
    state.outcome + tally,
    () => [
      command("main", "Review your moves", () => (state.reviewed ? openReview() : send("review"))),
      command("", "Play again", () => send("deal")),
      command("", "Quit", () => send("quit")),
    ],
  ];
}

function showButtons(prompt, makeButtons) {
  const wanted = JSON.stringify([prompt, state.game, isAtPresent() && state.step]);
  if (offer !== wanted) {
    offer = wanted;
    refill(byId("moves"), makeButtons());
    isDeaf = true;
    clearTimeout(deafTimer);
    deafTimer = setTimeout(() => {
      isDeaf = false;
      showTurn();
    }, DEAF_MS);
  }
  for (const choice of byId("moves").children) {
    choice.ariaDisabled = isDeaf || isSending;
    if (!choice.dataset.move) continue;
    const chance = state.hint?.chances[choice.dataset.move];
    choice.querySelector(".chance").textContent = chance ? percent(chance) : "";
    choice.style.setProperty("--chance", `${100 * (chance ?? 0)}%`);
  }
}

// Until the person's first move.
function welcome() {
  const hasMoved = allFrames.some(({ decision }) => Number.isInteger(decision?.made));
  const seat = data.observers[0].key;
  return state.game || hasMoved ? "" : `You are ${data.names[seat]}, in seat ${seat}. ${data.goal}`;
}

function showTurn() {
  const [prompt, makeButtons] = turn();
  setText("prompt", prompt);
  showButtons(prompt, makeButtons);
  for (const card of playableMoves().flatMap(cardsOf)) card.classList.add("playable");
  const problem = refusal || state.problem;
  const aside = isAtPresent() && (state.work || state.hint?.words || welcome());
  setText("message", hasQuit ? "You can close this tab." : problem || aside || "");
  byId("message").className = problem && !hasQuit ? "problem" : "";
  byId("hint").hidden = !state.hasHints;
  byId("hint-key").hidden = !state.hasHints;
  byId("hint").ariaDisabled = !playableMoves().length;
}

function take(given) {
  if (given === null) {
    refusal = NO_SERVER;
    if (state) showTurn();
    return;
  }
  const [before, wasAtPresent] = [state, isAtPresent()];
  state = given;
  isSending = state.work !== "";
  if (refusal === NO_SERVER || state.step !== before?.step) refusal = "";
  load(state.data);
  allFrames = framesOf(data.observers[0]);
  if (before === null) reach(allFrames.length - 1);
  else if (before.game !== state.game) reach(0);
  else if (!wasAtPresent || isAtPresent()) showTurn();
  else if (before.moves.length) reach(viewer.position + 1);
  else reach(viewer.position); // which shows the seat that was thinking for as long as any other
  if (wantsReview && state.reviewed) openReview();
}

function moveFocus(by) {
  const choices = [...byId("moves").children];
  const at = choices.indexOf(document.activeElement);
  choices.at(at < 0 ? Math.min(by, 0) : (at + by) % choices.length)?.focus();
}

function liveKey(key, event) {
  if (state === null) return null;
  const pressed = { c: openGuide, h: () => byId("hint").click() };
  if (event.repeat && (key === "Enter" || key === " ")) return () => {};
  if (key === "Enter" || key === " ") return event.target.matches("button, select") ? null : goOn;
  if (/^[1-9]$/.test(key) && !event.repeat) {
    return () => byId("moves").querySelectorAll(".move")[key - 1]?.click();
  }
  const arrows = { ArrowUp: () => moveFocus(-1), ArrowDown: () => moveFocus(1) };
  return steppingKey(key, event) ?? { ...pressed, ...arrows }[key];
}

viewer.onShow = showTurn;
onKeys(liveKey);
listenToTimeline(jump);
listenToCards((place) =>
  playableMoves()
    .filter((index) => state.places[index].includes(place))
    .map(moveButton),
);
const LIVE_BUTTONS = {
  back: () => jump(viewer.position - 1),
  next: () => jump(viewer.position + 1),
  hint: () => isAtPresent() && send("hint"),
};
for (const [id, act] of Object.entries(LIVE_BUTTONS)) onPress(id, act);
// The dock grows with its moves and messages, and must not cover the person's cards.
new ResizeObserver(scrollToFocalSeats).observe(byId("dock"));
follow(take, () => !hasQuit);
