// Each seat's lives or tokens over the whole game, with marks for the moments that matter.

const across = (position) => `${(100 * position) / (lastFrame + 1)}%`;

function lane(seat, highest) {
  const runs = [];
  for (const scores of data.timeline.scores) {
    if (runs.at(-1)?.score === scores[seat]) runs.at(-1).frames += 1;
    else runs.push({ score: scores[seat], frames: 1 });
  }
  const stretches = runs.map(({ score, frames }) => {
    const stretch = element("span", "", String(score));
    stretch.style.flex = `${frames} 0 0`;
    stretch.style.setProperty("--level", `${(100 * score) / highest}%`);
    return stretch;
  });
  return element("div", "lane", ...stretches);
}

function buildLanes(goTo) {
  const { title, names, scores } = data.timeline;
  const highest = Math.max(1, ...scores.map((each) => Math.max(...each)));
  byId("scored").textContent = title;
  byId("seats").append(
    ...names.map((name, seat) => element("div", "", `${seat} `, element("span", "name", name))),
  );
  byId("lanes").append(...names.map((_, seat) => lane(seat, highest)));
  byId("lanes").addEventListener("click", ({ clientX }) => {
    const { left, width } = byId("lanes").getBoundingClientRect();
    goTo(Math.floor(((clientX - left) / width) * (lastFrame + 1)));
  });
}

// In the order of play. A view has the mistakes only of the seats whose cards it shows.
function marksIn(frames) {
  const mistakes = frames.flatMap(({ acting, decision }, position) =>
    decision?.review?.mistake ? [{ position, label: "Mistake", seat: acting, mistake: true }] : [],
  );
  return [...data.timeline.marks, ...mistakes].sort((a, b) => a.position - b.position);
}

function markSign(tag, { mistake }, words = "") {
  return element(tag, mistake && "mistake", `${mistake ? "\u00d7" : "\u25c6"}${words}`);
}

function buildMarks(marks, frames, goTo) {
  const buttons = marks.map((mark) => {
    const button = markSign("button", mark);
    const whose = mark.seat === null ? "" : ` by ${data.names[mark.seat]}`;
    button.title = button.ariaLabel = `${mark.label}${whose}, step ${frames[mark.position].step}`;
    button.tabIndex = -1; // the buttons above lead from mark to mark
    button.style.left = across(mark.position);
    button.style.top = `calc(${mark.seat === null ? 0 : mark.seat + 1} * var(--lane))`;
    button.addEventListener("click", () => goTo(mark.position));
    return button;
  });
  byId("marks").replaceChildren(...buttons);
  const kinds = new Map(marks.map((mark) => [mark.label, mark]));
  byId("marked").replaceChildren(
    ...[...kinds].map(([label, mark]) => markSign("span", mark, ` ${label}`)),
  );
  byId("mistake").hidden = !marks.some(({ mistake }) => mistake);
}

function markInTimeline(position) {
  byId("cursor").style.left = across(position);
}
