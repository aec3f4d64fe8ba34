// Words reach the page as text nodes. The only markup in its data is SVG, escaped in Python.

export const byId = (id) => document.getElementById(id);

// Children that are false or null are left out.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

export function onPress(id, act) {
  byId(id).addEventListener("click", ({ detail }) => {
    act();
    if (detail) byId(id).blur(); // after a click by mouse, Space and Enter mean what they did
  });
}

// If the focus was on what is replaced, it stays with the container.
export function refill(container, children) {
  const hadFocus = container.contains(document.activeElement);
  container.replaceChildren(...children);
  if (hadFocus) container.focus({ preventScroll: true });
}

// A screen reader would read out the same words again.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  if (chance < 1 && chance >= 0.995) return ">99%";
  return `${Math.round(100 * chance)}%`;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

// `commandFor` gives a key's function, if it has one.
export function onKeys(commandFor) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("guide").open) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const command = commandFor(key, event);
    if (!command) return;
    event.preventDefault();
    command();
  });
}
