// The moment and the view in the page's address, as in #step=20&view=1.

// Browsers refuse a flood of changes to the address, so after a burst they are spaced out.
const WRITES_IN_A_BURST = 12;
const MS_PER_WRITE = 400;
let writesPaidUntil = 0;
let laterWrite = null;

export function writeAddress(frame, observer) {
  if (location.protocol === "about:") return; // a notebook's frame has no address
  clearTimeout(laterWrite);
  const now = performance.now();
  if (writesPaidUntil > now + WRITES_IN_A_BURST * MS_PER_WRITE) {
    laterWrite = setTimeout(writeAddress, MS_PER_WRITE, frame, observer);
    return;
  }
  writesPaidUntil = Math.max(writesPaidUntil, now) + MS_PER_WRITE;
  const interlude = frame.interlude ? "&interlude" : "";
  history.replaceState(null, "", `#step=${frame.step}${interlude}&view=${observer.key}`);
}

export const viewInAddress = () => new URLSearchParams(location.hash.slice(1)).get("view");

export function positionInAddress(frames) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  if (!wanted.has("step")) return null;
  const step = Math.min(Number(wanted.get("step")), frames.at(-1).step);
  // A step's interlude comes before its table.
  const atStep = frames.filter((frame) => frame.step === step);
  return atStep.at(wanted.has("interlude") ? 0 : -1)?.position ?? 0;
}
