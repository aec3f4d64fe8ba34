// Each seat's lives or tokens over the whole game, with marks for the moments that matter.
// Every frame has a column of its own, and a mark takes clicks in its own column first.

import { data } from "./data.js";
import { byId, element } from "./dom.js";
import { findingKind } from "./findings.js";

const REACH = 12; // pixels from a mark, within which a click on no other mark leads to it

// In the order of play.
export function marksIn(frames, findings) {
  const found = findings.map(({ position, acting, weight }) => {
    return { position, label: findingKind(), seat: acting, weight: weight / findings[0].weight };
  });
  const reached = data.timeline.marks.filter(({ position }) => position < frames.length);
  return [...reached, ...found].sort((a, b) => a.position - b.position);
}

function markSign(tag, { weight }) {
  const sign = element(tag, weight ? "mark finding" : "mark landmark");
  sign.style.setProperty("--weight", weight ?? 1);
  return sign;
}

function strip(marks, frames) {
  const buttons = marks.map((mark) => {
    const sign = markSign("button", mark);
    const whose = mark.seat === null ? "" : ` by ${data.names[mark.seat]}`;
    sign.title = `${mark.label}${whose}, step ${frames[mark.position].step}`;
    sign.ariaLabel = sign.title;
    sign.tabIndex = -1; // keys and the buttons above lead from mark to mark
    sign.dataset.position = mark.position;
    sign.style.setProperty("--at", mark.position);
    return sign;
  });
  return element("div", "strip", ...buttons);
}

function band(seat, frames, highest) {
  const runs = [];
  for (const { step } of frames) {
    const score = data.timeline.scores[step][seat];
    if (runs.at(-1)?.score === score) runs.at(-1).frames += 1;
    else runs.push({ score, frames: 1 });
  }
  const stretches = runs.map(({ score, frames }) => {
    const stretch = element("span", "", element("span", "score", String(score)));
    stretch.style.flex = `${frames} 0 0`;
    stretch.style.setProperty("--level", `${(100 * score) / highest}%`);
    return stretch;
  });
  return element("div", "band", ...stretches);
}

export function buildTimeline(frames, marks) {
  const { title, names, scores } = data.timeline;
  const highest = Math.max(1, ...scores.map((each) => Math.max(...each)));
  const ofSeat = (seat) => marks.filter((mark) => mark.seat === seat);
  // Marks have strips of their own, so that they cover no figure.
  const lanes = names.map((_, seat) => {
    const own = ofSeat(seat);
    return element("div", "lane", band(seat, frames, highest), own.length && strip(own, frames));
  });
  const labels = names.map((name, seat) => {
    const words = [`${seat} `, element("span", "name", name)];
    return element("div", ofSeat(seat).length && "marked", ...words);
  });
  const common = ofSeat(null).length ? [strip(ofSeat(null), frames)] : [];
  byId("lanes").replaceChildren(...common, ...lanes);
  byId("seats").replaceChildren(...common.map(() => element("div", "strip")), ...labels);
  byId("track").style.setProperty("--frames", frames.length);
  byId("stage").style.setProperty("--lanes", names.length);
  byId("scored").textContent = title;
  const kinds = new Map(marks.map((mark) => [mark.label, mark]));
  byId("marked").replaceChildren(
    ...[...kinds].map(([label, { weight }]) =>
      element("span", "", markSign("span", { weight: weight && 1 }), label),
    ),
  );
}

function positionClicked({ target, clientX }) {
  const distance = (sign) => {
    const { left, width } = sign.getBoundingClientRect();
    return Math.abs(left + width / 2 - clientX);
  };
  const near = [...(target.closest(".strip")?.children ?? [])].filter((e) => distance(e) <= REACH);
  const sign = target.closest(".mark") ?? near.sort((a, b) => distance(a) - distance(b))[0];
  if (sign) return Number(sign.dataset.position);
  const { left, width } = byId("track").getBoundingClientRect();
  return Math.floor(((clientX - left) / width) * byId("track").style.getPropertyValue("--frames"));
}

export function listenToTimeline(goTo) {
  byId("track").addEventListener("click", (event) => {
    goTo(positionClicked(event));
    event.target.blur(); // so that Space still means play
  });
}

export function markInTimeline(position) {
  byId("cursor").style.setProperty("--at", position);
}

// A long game is wider than its window.
export function scrollTimeline() {
  const pane = byId("pane");
  const right = byId("cursor").offsetLeft - pane.scrollLeft;
  if (right < 0 || right > pane.clientWidth) pane.scrollLeft += right - pane.clientWidth / 2;
}
