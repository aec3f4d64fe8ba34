// The controls of a replay or a review.

import { positionInAddress, viewInAddress, writeAddress } from "./address.js";
import { listenToCards, openGuide } from "./cards.js";
import { data, load } from "./data.js";
import { showDecision } from "./decision.js";
import { byId, onKeys, onPress } from "./dom.js";
import {
  buildFindings,
  findingKind,
  losersMistakes,
  markInFindings,
  showVerdict,
  toggleAllFindings,
} from "./findings.js";
import { isInLog } from "./log.js";
import { listenToTimeline } from "./timeline.js";
import { after, atTheEnd, jump, lookThrough, pause, show, steppingKey, viewer } from "./viewer.js";

const STEP_MS = 1400;
const INTERLUDE_MS = 4000;

load(JSON.parse(byId("data").textContent));
const { observers } = data;
const hasOpinions = data.review !== null || data.agent !== null;
let lastRank = -1; // of the finding last gone to

const nextMark = () => viewer.marks.find((mark) => mark.position > viewer.position);
const previousMark = () => viewer.marks.findLast((mark) => mark.position < viewer.position);

function goToFinding({ rank, position }) {
  lastRank = rank;
  jump(position);
}

// From the worst down, and then round again.
function nextFinding() {
  const { findings, position } = viewer;
  const ahead = [...findings.slice(lastRank + 1), ...findings];
  return ahead.find((finding) => finding.position !== position) ?? ahead[0];
}

function showControls(frame) {
  showDecision(frame);
  showVerdict(frame, viewer.findings);
  markInFindings(frame.position);
  writeAddress(frame, viewer.observer);
  const place = `Step ${frame.step} of ${viewer.frames.at(-1).step}`;
  byId("position").textContent = place;
  byId("scrub").value = frame.position;
  byId("scrub").ariaValueText = place;
  byId("play").textContent = viewer.timer === null ? "Play" : "Pause";
  byId("first").ariaDisabled = frame.position === 0;
  byId("last").ariaDisabled = atTheEnd();
  byId("mark-back").ariaDisabled = !previousMark();
  byId("mark-next").ariaDisabled = !nextMark();
}

function playFrom(position) {
  pause();
  viewer.position = position;
  const { interlude } = viewer.frames[position];
  if (!atTheEnd()) after(interlude ? INTERLUDE_MS : STEP_MS, () => playFrom(position + 1));
  show();
}

function togglePlay() {
  if (viewer.timer === null) playFrom(atTheEnd() ? 0 : viewer.position);
  else jump();
}

function listFindings() {
  if (hasOpinions) buildFindings(viewer, goToFinding);
}

function takeView(key) {
  const wanted = observers.find((each) => String(each.key) === String(key));
  lookThrough(wanted ?? viewer.observer ?? observers[0]);
  lastRank = -1;
  listFindings();
  byId("view").selectedIndex = observers.indexOf(viewer.observer);
  // No key is offered that would do nothing.
  byId("finding").ariaDisabled = !viewer.findings.length;
  byId("finding-key").hidden = !viewer.findings.length;
  byId("mark-keys").hidden = !viewer.marks.length;
}

function lookAs(key) {
  takeView(key);
  show();
}

// Without a step in its address, a review opens where the game was most likely lost.
function followAddress() {
  const isOpening = viewer.observer === null;
  pause();
  takeView(viewInAddress());
  const wanted = positionInAddress(viewer.frames);
  const [worst] = data.review ? [...losersMistakes(viewer.findings), ...viewer.findings] : [];
  viewer.position = wanted ?? (isOpening ? (worst?.position ?? 0) : viewer.position);
  show({ followsSeats: wanted !== null || !hasOpinions });
}

const KEYS = new Map([
  ["Home", () => jump(0)],
  ["End", () => jump(Infinity)],
  [" ", togglePlay],
  ["n", () => jump(nextMark()?.position)],
  ["p", () => jump(previousMark()?.position)],
  ["m", () => viewer.findings.length && goToFinding(nextFinding())],
  ["c", openGuide],
  ["a", () => lookAs("all")],
  ["v", () => lookAs(observers[(observers.indexOf(viewer.observer) + 1) % observers.length].key)],
  ...data.names.map((_, seat) => [String(seat), () => lookAs(seat)]),
]);
const BUTTONS = {
  first: "Home",
  back: "ArrowLeft",
  play: " ",
  next: "ArrowRight",
  last: "End",
  "mark-back": "p",
  "mark-next": "n",
  finding: "m",
};

function commandFor(key, event) {
  const { target } = event;
  if (key === " " && !isInLog(target) && target.matches("button, select")) return null;
  return steppingKey(key, event) ?? KEYS.get(key);
}

onKeys(commandFor);
// Space on an entry of the log plays, and must not click the entry too.
byId("log").addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
for (const [id, key] of Object.entries(BUTTONS)) {
  onPress(id, commandFor(key, { target: document.body }));
}
byId("all").addEventListener("click", () => {
  toggleAllFindings();
  listFindings();
  markInFindings(viewer.position);
});
byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
byId("view").addEventListener("change", (event) => lookAs(event.target.value));
byId("speed").addEventListener("change", () => viewer.timer !== null && playFrom(viewer.position));
addEventListener("hashchange", followAddress);
listenToCards();
listenToTimeline(jump);

viewer.onShow = showControls;
document.body.classList.toggle("with-opinions", hasOpinions);
byId("findings").hidden = !hasOpinions;
byId("finding").hidden = !hasOpinions;
byId("finding").textContent = `${findingKind()} \u203a`;
byId("finding-name").textContent = findingKind().toLowerCase();
byId("scrub").max = observers[0].frames.length - 1;
byId("view").append(...observers.map(({ label, key }) => new Option(label, key)));
byId("view").hidden = observers.length === 1;
byId("view-keys").hidden = observers.length === 1;
byId("return").hidden = data.back === null;
if (data.back !== null) byId("return").href = data.back;
followAddress();
