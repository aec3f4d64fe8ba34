// The whole game in words. A frame's entry has what led to it, and then the move made there.

import { button, byId, element } from "./dom.js";
import { findingInWords } from "./findings.js";

const isMove = ({ kind }) => kind === "action";

function logEntry(frame, next, finding, goTo) {
  const line = (className, text) => element("span", `event ${className}`, text);
  const entry = button(
    "",
    () => goTo(frame.position),
    element("span", "step", String(frame.step)),
    ...frame.events.filter((event) => !isMove(event)).map(({ text }) => line("", text)),
    ...(next?.events.filter(isMove) ?? []).map(({ text }) => line("move", text)),
    finding && line("finding", findingInWords(finding)),
  );
  entry.tabIndex = -1;
  return element("li", "", entry);
}

export const isInLog = (node) => byId("log").contains(node);

export function buildLog(frames, findings, goTo) {
  const found = new Map(findings.map((finding) => [finding.position, finding]));
  const entries = frames.map((frame, at) => logEntry(frame, frames[at + 1], found.get(at), goTo));
  byId("log").replaceChildren(...entries);
}

// Tab stops at the current entry alone, and the focus goes along with it.
export function markInLog(position, focused) {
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

export function scrollLog() {
  const log = byId("log");
  const { offsetTop, offsetHeight } = log.querySelector(".now");
  const below = offsetTop - log.scrollTop;
  if (below < 0 || below + offsetHeight > log.clientHeight) {
    log.scrollTop = offsetTop - Math.max(log.clientHeight - offsetHeight, 0) / 2;
  }
}
