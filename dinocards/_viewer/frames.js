"use strict";
// The data of the page. The scripts are joined into one, with this first and page.js last.
// Words reach the page through textContent. The only markup in the data is escaped SVG.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { observers } = data;
const lastFrame = observers[0].frames.length - 1;
const lastStep = data.decisions.length - 1;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function frameAt(observer, position) {
  const [step, interlude, [title, status], rows, events] = observer.frames[position];
  const decision = interlude ? null : data.decisions[step];
  return {
    step,
    interlude,
    rows,
    title: data.words[title],
    status: data.words[status],
    events: events.map(([kind, text]) => ({ kind: data.words[kind], text: data.words[text] })),
    acting: decision?.seat ?? null,
    // Legal moves, and any opinion of them, would give another seat's cards away.
    decision: decision && ["all", decision.seat].includes(observer.key) ? decision : null,
  };
}

function allFrames(observer) {
  return observer.frames.map((_, position) => frameAt(observer, position));
}
