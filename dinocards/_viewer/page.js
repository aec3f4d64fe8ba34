"use strict";
// Words reach the page through textContent. The only markup in the data is escaped SVG.

const STEP_MS = 1400;
const INTERLUDE_MS = 4000;
const LOGGED_FRAMES = 300;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { observers } = data;
const lastFrame = observers[0].frames.length - 1;
const lastStep = data.decisions.length - 1;
let observer = observers[0];
let position = 0;
let timer = null;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function frameAt(index) {
  const [step, interlude, [title, status], rows, events] = observer.frames[index];
  return {
    step,
    interlude,
    rows,
    title: data.words[title],
    status: data.words[status],
    events: events.map(([kind, text]) => ({ kind: data.words[kind], text: data.words[text] })),
  };
}

function panelMarkup(number) {
  const [width, height, shapes] = data.panels[number];
  const share = width / data.rowWidth;
  const markup = shapes.map((shape) => data.shapes[shape]).join("");
  return `<svg viewBox="0 0 ${width} ${height}" class="${share > 1 / 3 ? "wide" : "narrow"}"
    style="--share: ${share}">${markup}</svg>`;
}

function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  if (chance < 1 && chance >= 0.995) return ">99%";
  return `${Math.round(100 * chance)}%`;
}

function choiceRows(decision) {
  const chances = decision.probabilities;
  const order = decision.legal.map((_, index) => index);
  if (chances) order.sort((a, b) => chances[b] - chances[a]);
  return order.map((index) => {
    const made = index === decision.made;
    const row = element("li", made && "made", element("span", "action", decision.legal[index]));
    if (index === decision.choice) row.append(element("span", "tag advice", "its choice"));
    if (made) row.append(element("span", "tag", "played"));
    if (chances) {
      row.append(element("span", "chance", percent(chances[index])));
      row.style.setProperty("--chance", `${100 * chances[index]}%`);
    }
    return row;
  });
}

function showDecision(decision) {
  // Legal actions, and an agent's opinion of them, would give another seat's cards away.
  const inSight = decision && (observer.key === "all" || observer.key === decision.seat);
  byId("decision").hidden = !decision;
  byId("decider").textContent = decision ? `${data.names[decision.seat]} decides` : "";
  byId("remark").textContent = inSight ? remarkOn(decision) : "Legal actions are hidden in this view.";
  byId("upcoming").textContent = inSight ? upcoming(decision) : "";
  byId("choices").replaceChildren(...(inSight ? choiceRows(decision) : []));
}

function scrollLists() {
  const list = byId("choices");
  const made = list.querySelector(".made");
  list.scrollTop = made ? made.offsetTop + made.offsetHeight - list.clientHeight : 0;
  byId("log").scrollTop = 0;
}

function remarkOn(decision) {
  let remark = "Legal actions";
  if (decision.probabilities) remark += `, with the probabilities of ${data.agent}`;
  else if (data.agent !== null) remark += `, with the choice of ${data.agent}`;
  return decision.made === null ? `${remark}. The record ends here.` : remark;
}

// The move made in one line, for a screen on which the list is out of sight.
function upcoming({ legal, made, probabilities }) {
  if (made === null) return "";
  return `Next: ${legal[made]}${probabilities ? ` (${percent(probabilities[made])})` : ""}`;
}

function logEntry(index) {
  const frame = frameAt(index);
  const lines = frame.events.map(({ kind, text }) =>
    element("p", kind === "action" && "move", text.replaceAll(". ", ".\n")),
  );
  const step = element("span", "step", String(frame.step));
  const entry = element("li", index === position && "now", step, element("div", "", ...lines));
  entry.addEventListener("click", () => jump(index));
  return entry;
}

function show() {
  const frame = frameAt(position);
  byId("title").textContent = frame.title;
  byId("status").textContent = byId("status").title = frame.status;
  byId("board").innerHTML = frame.rows
    .map((row) => `<div class="row">${row.map(panelMarkup).join("")}</div>`)
    .join("");
  showDecision(frame.interlude ? null : data.decisions[frame.step]);

  const logged = Math.min(position + 1, LOGGED_FRAMES);
  byId("log").replaceChildren(...Array.from({ length: logged }, (_, n) => logEntry(position - n)));
  requestAnimationFrame(scrollLists); // not now, which would lay the page out at every step of a scrub
  byId("latest").textContent = frame.events.map(({ text }) => text).join(" ");

  const place = `Step ${frame.step} of ${lastStep}`;
  byId("position").textContent = place;
  byId("scrub").value = position;
  byId("scrub").setAttribute("aria-valuetext", place);
  byId("view").selectedIndex = observers.indexOf(observer);
  for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", position === 0);
  for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", position === lastFrame);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  pause();
  if (position === lastFrame) return;
  const delay = frameAt(position).interlude ? INTERLUDE_MS : STEP_MS;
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

function jump(index) {
  pause();
  position = Math.max(0, Math.min(index, lastFrame));
  show();
}

function lookAs(key) {
  observer = observers.find((each) => String(each.key) === String(key)) ?? observer;
  show();
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  lookAs(wanted.get("view"));
  if (!wanted.has("step")) return;
  const step = Math.min(Number(wanted.get("step")), lastStep);
  jump(observer.frames.findIndex(([each, interlude]) => each === step && !interlude));
}

const KEYS = new Map([
  ["ArrowLeft", () => jump(position - 1)],
  ["ArrowRight", () => jump(position + 1)],
  ["Home", () => jump(0)],
  ["End", () => jump(lastFrame)],
  [" ", togglePlay],
  ["a", () => lookAs("all")],
  ["v", () => lookAs(observers[(observers.indexOf(observer) + 1) % observers.length].key)],
  ...data.names.map((_, seat) => [String(seat), () => lookAs(seat)]),
]);

document.addEventListener("keydown", (event) => {
  const command = KEYS.get(event.key) ?? KEYS.get(event.key.toLowerCase());
  if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button, select, summary")) return;
  event.preventDefault();
  command();
});
for (const [id, key] of Object.entries({
  first: "Home",
  back: "ArrowLeft",
  play: " ",
  next: "ArrowRight",
  last: "End",
})) {
  byId(id).addEventListener("click", (event) => {
    KEYS.get(key)();
    if (event.detail) byId(id).blur(); // after a click by mouse, Space still means play
  });
}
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
followAddress();
