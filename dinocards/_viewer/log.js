// The whole game in words. A frame's entry has what led to it, and then the move made there.

const isMove = ({ kind }) => kind === "action";

function logEntry(frame, next, onChoose) {
  const line = (className, text) =>
    element("span", `event ${className}`, text.replaceAll(". ", ".\n"));
  const lines = [
    ...frame.events.filter((event) => !isMove(event)).map(({ text }) => line("", text)),
    ...(next?.events.filter(isMove) ?? []).map(({ text }) => line("move", text)),
  ];
  if (frame.decision?.review?.mistake) lines.push(line("mistake", verdictOn(frame.decision)));
  const button = element("button", "", element("span", "step", String(frame.step)), ...lines);
  button.tabIndex = -1;
  button.addEventListener("click", onChoose);
  return element("li", "", button);
}

function buildLog(frames, goTo) {
  const entries = frames.map((frame, at) => logEntry(frame, frames[at + 1], () => goTo(at)));
  byId("log").replaceChildren(...entries);
}

// Tab stops at the current entry alone, and the focus goes along with it.
function markInLog(position, focused) {
  const before = byId("log").querySelector(".now");
  if (before) {
    before.className = "";
    before.firstChild.tabIndex = -1;
    before.firstChild.removeAttribute("aria-current");
  }
  const entry = byId("log").children[position];
  entry.className = "now";
  entry.firstChild.tabIndex = 0;
  entry.firstChild.setAttribute("aria-current", "step");
  if (focused) entry.firstChild.focus({ preventScroll: true });
}

function scrollLog() {
  const log = byId("log");
  const { offsetTop, offsetHeight } = log.querySelector(".now");
  const inSight = offsetTop >= log.scrollTop && offsetTop + offsetHeight <= log.scrollTop + log.clientHeight;
  if (!inSight) log.scrollTop = offsetTop - Math.max(log.clientHeight - offsetHeight, 0) / 2;
}
