// The legal moves at a decision, with an agent's probabilities and a review's values.

import { data } from "./data.js";
import { byId, element, percent } from "./dom.js";

function signed(value) {
  return `${value < 0 ? "\u2212" : "+"}${Math.abs(value).toFixed(2)}`;
}

function choiceRow({ legal, meanings, made, choice, probabilities, review }, index) {
  const row = element("li", index === made && "made", element("span", "action", legal[index]));
  if (index === choice) row.append(element("span", "tag advice", "its choice"));
  if (review?.clear && index === review.best) row.append(element("span", "tag advice", "better"));
  if (index === made) row.append(element("span", "tag", "played"));
  if (probabilities) {
    row.append(element("span", "chance", percent(probabilities[index])));
    row.style.setProperty("--chance", `${100 * probabilities[index]}%`);
  }
  if (review) row.append(element("span", "value", signed(review.values[index])));
  row.append(element("span", "meaning", meanings[index]));
  return row;
}

// The move that the judge or the agent prefers, if there is either.
export function favouriteOf({ review, probabilities, choice }) {
  return review?.best ?? probabilities?.indexOf(Math.max(...probabilities)) ?? choice;
}

// The favourite and the move made come first, so that no list is too short for the two.
function choiceRows(decision) {
  const merits = decision.review?.values ?? decision.probabilities;
  const rest = [...decision.legal.keys()];
  if (merits) rest.sort((a, b) => merits[b] - merits[a]);
  const first = [favouriteOf(decision), decision.made].filter(Number.isInteger);
  return [...new Set([...first, ...rest])].map((index) => choiceRow(decision, index));
}

function remarkOn({ acting, decision, status }) {
  if (acting === null) return `${status}.`;
  if (!decision) return "Legal moves are hidden in this view.";
  const extras = [];
  if (data.agent !== null) {
    extras.push(`the ${decision.probabilities ? "probabilities" : "choice"} of ${data.agent}`);
  }
  if (decision.review) extras.push("the expected reward");
  const remark = `Legal moves${extras.length ? `, with ${extras.join(" and ")}` : ""}`;
  return decision.made === null ? `${remark}. The record ends here.` : remark;
}

// The list is never hidden, or it would lose the focus at each Reveal.
export function showDecision(frame) {
  const { acting, decision } = frame;
  byId("decider").textContent =
    acting === null ? "No decision here" : `${data.names[acting]} decides`;
  byId("remark").textContent = remarkOn(frame);
  byId("choices").replaceChildren(...(decision ? choiceRows(decision) : []));
}
