// Building the page. Text from the log only ever becomes a text node, never markup.
"use strict";

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {...(Node | string)} children
 */
function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tone @param {string} words */
function tag(tone, words) {
  return element("span", `tag ${tone}`, words);
}

/** @param {string} words */
function faint(words) {
  return element("span", "faint", words);
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {number} count @param {string} one @param {string} [many] */
function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** @param {number} microseconds since 1970 */
function isoTime(microseconds) {
  return new Date(microseconds / 1000).toISOString();
}

/** @param {number} microseconds since 1970 */
function clockTime(microseconds) {
  return isoTime(microseconds).slice(11, 23);
}

/**
 * Shows the first `first` items, and a button that adds more.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {number} first
 * @param {(item: Item) => Node} render
 */
function appendPaged(parent, items, first, render) {
  const PAGE = 200;
  parent.append(...items.slice(0, first).map(render));
  if (items.length <= first) return;
  const more = button("more", () => {
    more.remove();
    appendPaged(parent, items.slice(first), PAGE, render);
  }, `Show more (${formatCount(items.length - first)} left)`);
  parent.append(more);
}
