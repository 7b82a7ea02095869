// Each of these lists what is wrong with the page as it is drawn.
const inView = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
const named = (each) => `${each.tagName} ${each.textContent.slice(0, 40)}`;

// Only a picture that is wider than the screen may scroll.
function cutOff() {
  const isClipped = (each) => each.clientWidth && each.scrollWidth > each.clientWidth + 1 && !each.matches("main, select");
  const isOutside = (each) => each.getBoundingClientRect().right > innerWidth || each.getBoundingClientRect().left < 0;
  const isSqueezed = (each) => each.matches("input, select") && each.clientWidth < 200;
  const isWrong = (each) => isClipped(each) || isOutside(each) || isSqueezed(each);
  return inView("html, body *:not(figure, figure *, option)").filter(isWrong).map(named);
}

function luminance(colour) {
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = colour.match(/[0-9.]+/g).map((value) => linear(value / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function background(each) {
  if (each.matches("svg *")) return getComputedStyle(each.closest("svg").querySelector(":scope > rect")).fill;
  const colour = getComputedStyle(each).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? background(each.parentElement) : colour;
}

const isDark = () => [document.body, ...inView("svg text")].every((each) => luminance(background(each)) < 0.1);

// WCAG asks 4.5 of text, and 3 of lines and bars.
function faint() {
  const contrast = (each, property) => {
    const [low, high] = [getComputedStyle(each)[property], background(each)].map(luminance).sort((a, b) => a - b);
    return (high + 0.05) / (low + 0.05);
  };
  const hasText = (each) => [...each.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return [
    ...inView("body *:not(svg *)").filter((each) => hasText(each) && contrast(each, "color") < 4.5),
    ...inView("svg text").filter((each) => contrast(each, "fill") < 4.5),
    ...inView("svg [stroke]").filter((each) => contrast(each, "stroke") < 3),
  ].map(named);
}

function unexplained() {
  const terms = (table) => [...table.previousElementSibling.querySelectorAll("dt")].map((each) => each.textContent);
  return inView("th").filter((each) => !terms(each.closest("table")).includes(each.textContent.trim())).map(named);
}
