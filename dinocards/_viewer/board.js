// The table, from panels that were drawn in Python.

// On a narrow screen: the middle of the table, the seats from the acting one on, and then the rest.
function narrowOrder(seat, aside, acting) {
  const players = data.names.length;
  if (seat !== null) return 1 + ((seat - (acting ?? 0) + players) % players);
  return aside ? 1 + players : 0;
}

function panelMarkup(number, acting) {
  const [width, height, shapes, seat, aside] = data.panels[number];
  const share = width / data.rowWidth;
  const classes = [share > 1 / 3 ? "wide" : "narrow"];
  if (seat !== null && seat === acting) classes.push("acting");
  return `<svg viewBox="0 0 ${width} ${height}" class="${classes.join(" ")}"
    style="--share: ${share}; --order: ${narrowOrder(seat, aside, acting)}"
    >${shapes.map((shape) => data.shapes[shape]).join("")}</svg>`;
}

function showBoard({ title, status, rows, acting }) {
  byId("title").textContent = title;
  byId("status").textContent = byId("status").title = status;
  byId("board").innerHTML = rows
    .map((row) => `<div class="row">${row.map((panel) => panelMarkup(panel, acting)).join("")}</div>`)
    .join("");
}
