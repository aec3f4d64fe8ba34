// What is worth a look in a game: a review's mistakes, or else the moves that an agent finds unlikely.

import { data } from "./data.js";
import { favouriteOf } from "./decision.js";
import { button, byId, counted, element, listed, percent, refill } from "./dom.js";

const UNLIKELY = 0.1; // as a share of the probability of the agent's likeliest move
const POINTS_PER_REWARD = 50; // of the chance to win, as a win pays +1 and a defeat -1
const FIRST_ROWS = 5;
const LOSERS_ROWS = 3;

let showsAllFindings = false;

export const findingKind = () => (data.review ? "Mistake" : "Unlikely move");

// Above 0 for a move that is worth a look, and the higher the more so.
function weightOf(decision) {
  if (data.review) return decision.review?.mistake ? decision.review.loss : 0;
  const { made, probabilities } = decision;
  const favourite = favouriteOf(decision) ?? made;
  if (made === null || made === favourite) return 0;
  return probabilities ? UNLIKELY - probabilities[made] / probabilities[favourite] : 1;
}

// The worst first. A view has the findings only of the seats whose cards it shows.
export function findingsIn(frames) {
  return frames
    .map((frame) => ({ ...frame, weight: frame.decision ? weightOf(frame.decision) : 0 }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .map((finding, rank) => ({ ...finding, rank }));
}

function lossInWords({ loss, error }) {
  return `${loss.toFixed(3)} \u00b1 ${error.toFixed(3)}`;
}

export function findingInWords({ decision }) {
  const other = decision.legal[favouriteOf(decision)];
  if (!data.review) return `Unlikely: ${data.agent} prefers ${other}.`;
  return `A mistake: ${other} was worth ${lossInWords(decision.review)} more.`;
}

function judgementOf({ review }, finding, findings) {
  const rank = finding && `${findingKind()} ${finding.rank + 1} of ${findings.length}`;
  if (!data.review) return rank;
  if (!review) return "No choice to judge.";
  if (!review.loss) return "No better move was found.";
  if (!review.clear) return `A loss of ${lossInWords(review)}, which is within its noise.`;
  if (!rank) return `A slight loss of ${lossInWords(review)}.`;
  const points = counted(Math.round(POINTS_PER_REWARD * review.loss), "point");
  return `${rank}: a loss of ${lossInWords(review)}, about ${points} of the chance to win.`;
}

// The move made, the one preferred and the difference, beside the button that leads to them.
export function showVerdict({ position, decision }, findings) {
  const finding = findings.find((each) => each.position === position);
  byId("verdict").className = finding ? "found" : "";
  byId("verdict").replaceChildren();
  if (!decision || decision.made === null) return;
  const { legal, made, probabilities, review } = decision;
  const move = (lead, index) => {
    const chance = !data.review && probabilities && ` (${percent(probabilities[index])})`;
    return element("span", "", `${lead} `, element("strong", "", legal[index]), chance);
  };
  const moves = element("p", "moves", move("Played:", made));
  if (data.review ? review?.clear : finding) {
    moves.append(" ", move(data.review ? "Better:" : "Preferred:", favouriteOf(decision)));
  }
  byId("verdict").append(moves, element("p", "loss", judgementOf(decision, finding, findings)));
}

// Each loser's costliest mistake, the costliest first.
export function losersMistakes(findings) {
  const losers = data.review ? data.losers : [];
  const worst = losers.map((seat) => findings.find(({ acting }) => acting === seat));
  return findings.filter((finding) => worst.includes(finding));
}

function findingRow(finding, heaviest, goTo) {
  const { rank, step, acting, decision, weight } = finding;
  const { legal, made, probabilities, review } = decision;
  const lost = data.review && data.losers.includes(acting) && element("span", "tag", "loser");
  const figure = data.review
    ? review.loss.toFixed(2)
    : probabilities && percent(probabilities[made]);
  const choice = button(
    "",
    () => goTo(finding),
    element("span", "rank", `${rank + 1}`),
    element("span", "who", element("strong", "", data.names[acting]), lost, `step ${step}`),
    element("span", "figure", figure),
    element("span", "what", `${legal[made]} instead of ${legal[favouriteOf(decision)]}`),
  );
  choice.title = `${legal[made]}. ${findingInWords(finding)}`;
  choice.dataset.position = finding.position;
  choice.style.setProperty("--weight", data.review ? `${(100 * weight) / heaviest}%` : "0%");
  return element("li", "", choice);
}

function reviewSummary(frames, findings) {
  const { judge, leastMistake } = data.review;
  const judged = frames.filter(({ decision }) => decision?.review);
  const blameless = data.losers
    .filter((seat) => judged.some(({ acting }) => acting === seat))
    .filter((seat) => !findings.some(({ acting }) => acting === seat))
    .map((seat) => data.names[seat]);
  const by = judge ? ` by ${judge}` : "";
  const sentences = [`${counted(judged.length, "decision")} judged${by}.`];
  if (!findings.length) sentences.push(`None clearly lost ${leastMistake} or more.`);
  else if (blameless.length) sentences.push(`${listed(blameless)} lost without a mistake.`);
  sentences.push(
    "A loss is the expected reward that a move gave up:",
    `${1 / POINTS_PER_REWARD} is about a point of the chance to win.`,
  );
  return sentences.join(" ");
}

function agentSummary(frames) {
  if (!frames.some(({ decision }) => decision?.probabilities)) {
    return `A move is unlikely if ${data.agent} would have played another.`;
  }
  return `A move is unlikely if ${data.agent} plays it less than a tenth as often as its favourite.`;
}

// A heading, and a few sentences.
function summaryOf({ observer, frames, findings }) {
  if (observer.key === "spectator") {
    return ["No opinions in this view", "They would give the players' cards away."];
  }
  const whose = observer.key === "all" ? "" : ` of ${data.names[observer.key]}`;
  const kind = findingKind().toLowerCase();
  const some = data.review ? "The costliest mistakes" : "The least likely moves";
  return [
    findings.length ? `${some}${whose}` : `No ${kind}${whose} was found`,
    data.review ? reviewSummary(frames, findings) : agentSummary(frames),
  ];
}

export function buildFindings(view, goTo) {
  const { findings } = view;
  [byId("found").textContent, byId("summary").textContent] = summaryOf(view);
  const wanted = new Set([...losersMistakes(findings).slice(0, LOSERS_ROWS), ...findings]);
  const rows = [...wanted].slice(0, showsAllFindings ? undefined : FIRST_ROWS);
  rows.sort((a, b) => a.rank - b.rank);
  refill(
    byId("ranking"),
    rows.map((finding) => findingRow(finding, findings[0].weight, goTo)),
  );
  byId("all").hidden = findings.length <= FIRST_ROWS;
  byId("all").textContent = showsAllFindings ? "Show fewer" : `Show all ${findings.length}`;
}

export function toggleAllFindings() {
  showsAllFindings = !showsAllFindings;
}

export function markInFindings(position) {
  for (const choice of byId("ranking").querySelectorAll("button")) {
    choice.ariaCurrent = Number(choice.dataset.position) === position ? "step" : null;
  }
}
