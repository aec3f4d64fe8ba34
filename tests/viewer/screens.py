"""Sizes of screen, and what is in sight on one."""

SCREENS = {
    name: {"width": width, "height": height}
    for name, (width, height) in {
        "desktop": (1366, 768),
        "phone": (390, 664),
        "small phone": (375, 553),
        "sideways": (664, 390),
        "small sideways": (553, 375),
    }.items()
}
DESKTOP, PHONE = SCREENS["desktop"], SCREENS["phone"]

# Whether each of these elements is in the window from top to bottom, with nothing on top of it.
SEEN = """(elements) => elements.map((element) => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const isAt = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
  return isAt(top + 2) && isAt(bottom - 2);
})"""
SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def in_sight(tab, selector):
    """Whether there are such elements, and all can be seen once the page has scrolled."""
    tab.evaluate(SETTLED)
    return set(tab.locator(selector).evaluate_all(SEEN)) == {True}
