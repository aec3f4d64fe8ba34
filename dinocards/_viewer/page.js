// Where the viewer stands, and the controls that move it.

const STEP_MS = 1400;
const INTERLUDE_MS = 4000;

let observer = null;
let frames = [];
let marks = [];
let position = 0;
let timer = null;

const isInLog = (node) => byId("log").contains(node);

function show(logHasFocus = isInLog(document.activeElement)) {
  const frame = frames[position];
  showBoard(frame);
  showDecision(frame);
  markInLog(position, logHasFocus);
  markInTimeline(position);
  writeAddress(frame, observer);
  // Not now, which would lay the page out at every step of a scrub.
  requestAnimationFrame(scrollChoices);
  requestAnimationFrame(scrollLog);
  byId("latest").textContent = frame.events.map(({ text }) => text).join(" ");

  const place = `Step ${frame.step} of ${lastStep}`;
  byId("position").textContent = place;
  byId("scrub").value = position;
  byId("scrub").setAttribute("aria-valuetext", place);
  const idle = {
    first: position === 0,
    back: position === 0,
    next: position === lastFrame,
    last: position === lastFrame,
    "mark-back": !previousMark(),
    "mark-next": !nextMark(),
  };
  for (const [id, is] of Object.entries(idle)) byId(id).setAttribute("aria-disabled", is);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  pause();
  if (position === lastFrame) return;
  const delay = frames[position].interlude ? INTERLUDE_MS : STEP_MS;
  timer = setTimeout(() => {
    position += 1;
    show();
    play();
  }, delay / Number(byId("speed").value));
  byId("play").textContent = "Pause";
}

function togglePlay() {
  if (timer !== null) return pause();
  if (position === lastFrame) jump(0);
  play();
}

function jump(wanted) {
  pause();
  position = Math.max(0, Math.min(wanted ?? position, lastFrame));
  show();
}

function nextMark() {
  return marks.find((mark) => mark.position > position);
}

function previousMark() {
  return marks.findLast((mark) => mark.position < position);
}

// After the last comes the first again.
function nextMistake() {
  const mistakes = marks.filter(({ mistake }) => mistake);
  return mistakes.find((mark) => mark.position > position) ?? mistakes[0];
}

function lookAs(key) {
  const logHasFocus = isInLog(document.activeElement);
  observer = observers.find((each) => String(each.key) === String(key)) ?? observer ?? observers[0];
  frames = allFrames(observer);
  marks = marksIn(frames);
  buildLog(frames, jump);
  buildMarks(marks, frames, jump);
  byId("view").selectedIndex = observers.indexOf(observer);
  show(logHasFocus);
}

function followAddress() {
  const wanted = readAddress();
  pause();
  position = Math.max(0, wanted.position ?? position);
  lookAs(wanted.view);
}

const KEYS = new Map([
  ["ArrowLeft", () => jump(position - 1)],
  ["ArrowRight", () => jump(position + 1)],
  ["Home", () => jump(0)],
  ["End", () => jump(lastFrame)],
  [" ", togglePlay],
  ["n", () => jump(nextMark()?.position)],
  ["p", () => jump(previousMark()?.position)],
  ["m", () => jump(nextMistake()?.position)],
  ["a", () => lookAs("all")],
  ["v", () => lookAs(observers[(observers.indexOf(observer) + 1) % observers.length].key)],
  ...data.names.map((_, seat) => [String(seat), () => lookAs(seat)]),
]);
const KEYS_IN_THE_LOG = { ArrowUp: "ArrowLeft", ArrowDown: "ArrowRight" };
const BUTTONS = {
  first: "Home",
  back: "ArrowLeft",
  play: " ",
  next: "ArrowRight",
  last: "End",
  "mark-back": "p",
  "mark-next": "n",
  mistake: "m",
};

document.addEventListener("keydown", (event) => {
  const inLog = isInLog(event.target);
  const key = (inLog && KEYS_IN_THE_LOG[event.key]) || event.key;
  const command = KEYS.get(key) ?? KEYS.get(key.toLowerCase());
  if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === " " && !inLog && event.target.matches("button, select, summary")) return;
  event.preventDefault();
  command();
});
// Space on an entry of the log plays, and must not click the entry too.
byId("log").addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
for (const [id, key] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", (event) => {
    KEYS.get(key)();
    if (event.detail) byId(id).blur(); // after a click by mouse, Space still means play
  });
}
byId("marks").addEventListener("click", (event) => event.target.blur());
byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
byId("view").addEventListener("change", (event) => lookAs(event.target.value));
byId("speed").addEventListener("change", () => timer !== null && play());
window.addEventListener("hashchange", followAddress);

byId("scrub").max = lastFrame;
byId("view").append(...observers.map(({ label, key }) => new Option(label, key)));
byId("view").disabled = observers.length === 1;
byId("cards").append(
  ...data.cards.map(([name, text]) =>
    element("div", "", element("dt", "", name), element("dd", "", text)),
  ),
);
buildLanes(jump);
followAddress();
