// The moment and the view in the page's address, as in #step=20&view=1.

// Browsers refuse a flood of changes to the address, so after a burst they are spaced out.
const WRITES_IN_A_BURST = 12;
const MS_PER_WRITE = 400;
let writesPaidUntil = 0;
let laterWrite = null;

function writeAddress(frame, observer) {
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

function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const step = Math.min(Number(wanted.get("step")), lastStep);
  const { frames } = observers[0];
  const atStep = ([each]) => each === step;
  // A step's interlude comes before its table.
  const position = wanted.has("interlude") ? frames.findIndex(atStep) : frames.findLastIndex(atStep);
  return { view: wanted.get("view"), position: wanted.has("step") ? position : null };
}
