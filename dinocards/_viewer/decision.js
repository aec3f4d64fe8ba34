// The legal moves at a decision, with an agent's probabilities and a review's values.

function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  if (chance < 1 && chance >= 0.995) return ">99%";
  return `${Math.round(100 * chance)}%`;
}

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

function choiceRows(decision) {
  const merits = decision.review?.values ?? decision.probabilities;
  const order = decision.legal.map((_, index) => index);
  if (merits) order.sort((a, b) => merits[b] - merits[a]);
  return order.map((index) => choiceRow(decision, index));
}

function remarkOn({ made, probabilities, review }) {
  const extras = [];
  if (data.agent !== null) {
    extras.push(`the ${probabilities ? "probabilities" : "choice"} of ${data.agent}`);
  }
  if (review) extras.push("the expected final reward");
  const remark = `Legal moves${extras.length ? `, with ${extras.join(" and ")}` : ""}`;
  return made === null ? `${remark}. The record ends here.` : remark;
}

function verdictOn({ legal, review }) {
  if (!review?.loss) return "";
  const { best, loss, error, clear, mistake } = review;
  const gain = `${loss.toFixed(3)} \u00b1 ${error.toFixed(3)}`;
  if (!clear) return `The lead of ${legal[best]}, ${gain}, is within its noise.`;
  return `${mistake ? "A mistake" : "A slight loss"}: ${legal[best]} was worth ${gain} more.`;
}

// The move made in one line, for a screen on which the list is out of sight.
function upcoming({ legal, made, probabilities, review }) {
  if (made === null) return "";
  const chance = probabilities ? ` (${percent(probabilities[made])})` : "";
  return `${review?.mistake ? "Next, a mistake" : "Next"}: ${legal[made]}${chance}`;
}

function showDecision({ acting, decision }) {
  byId("decision").hidden = acting === null;
  byId("decider").textContent = acting === null ? "" : `${data.names[acting]} decides`;
  byId("remark").textContent = decision ? remarkOn(decision) : "Legal moves are hidden in this view.";
  byId("verdict").textContent = decision ? verdictOn(decision) : "";
  byId("verdict").className = decision?.review?.mistake ? "mistake" : "";
  byId("upcoming").textContent = decision ? upcoming(decision) : "";
  byId("choices").hidden = !decision;
  byId("choices").replaceChildren(...(decision ? choiceRows(decision) : []));
}

function scrollChoices() {
  const list = byId("choices");
  const made = list.querySelector(".made");
  list.scrollTop = made ? made.offsetTop + made.offsetHeight - list.clientHeight : 0;
}
