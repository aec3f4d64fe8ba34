// Which frame is shown, and through whose eyes. A replay and a live table both move this.

import { scrollToFocalSeats, showBoard } from "./board.js";
import { closeNote } from "./cards.js";
import { framesOf } from "./data.js";
import { byId, setText } from "./dom.js";
import { findingsIn } from "./findings.js";
import { buildLog, isInLog, markInLog, scrollLog } from "./log.js";
import { buildTimeline, markInTimeline, marksIn, scrollTimeline } from "./timeline.js";

export const viewer = {
  observer: null,
  frames: [],
  findings: [],
  marks: [],
  position: 0,
  timer: null, // while frames follow by themselves
  onShow: null, // the page's own function, which is called with each frame that is shown
};

let logHadFocus = false;
let scrolling = null;

export const atTheEnd = () => viewer.position === viewer.frames.length - 1;

export function lookThrough(observer, frames = framesOf(observer)) {
  logHadFocus ||= isInLog(document.activeElement);
  const findings = findingsIn(frames);
  Object.assign(viewer, { observer, frames, findings, marks: marksIn(frames, findings) });
  buildLog(frames, findings, jump);
  buildTimeline(frames, viewer.marks);
}

export function show({ followsSeats = true } = {}) {
  const frame = viewer.frames[viewer.position];
  closeNote();
  showBoard(frame);
  markInLog(frame.position, logHadFocus || isInLog(document.activeElement));
  logHadFocus = false;
  markInTimeline(frame.position);
  setText("latest", frame.events.map(({ text }) => text).join(" "));
  byId("back").ariaDisabled = frame.position === 0;
  byId("next").ariaDisabled = atTheEnd();
  viewer.onShow(frame);
  // Not now, which would lay the page out at every step of a scrub.
  cancelAnimationFrame(scrolling);
  scrolling = requestAnimationFrame(() => {
    scrollLog();
    scrollTimeline();
    if (followsSeats) scrollToFocalSeats();
  });
}

export function pause() {
  clearTimeout(viewer.timer);
  viewer.timer = null;
}

export function jump(wanted) {
  pause();
  viewer.position = Math.max(0, Math.min(wanted ?? viewer.position, viewer.frames.length - 1));
  show();
}

// At the speed that is chosen, and unless a jump comes first.
export function after(milliseconds, act) {
  viewer.timer = setTimeout(act, milliseconds / byId("speed").value);
}

export function steppingKey(key, { target }) {
  const inLog = isInLog(target);
  if (key === "ArrowLeft" || (inLog && key === "ArrowUp")) return () => jump(viewer.position - 1);
  if (key === "ArrowRight" || (inLog && key === "ArrowDown"))
    return () => jump(viewer.position + 1);
}
