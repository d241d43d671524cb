"use strict";
const search = document.getElementById("search");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const textOf = (element) => element.textContent.toLowerCase();
const links = new Map(all("nav a").map((link) => [link.getAttribute("href").slice(1), link]));
const applications = all(".application").map((section) => ({
  section,
  name: textOf(section.querySelector("h2")),
  objects: all(".object", section).map((element) => ({ element, text: all("summary b, p", element).map(textOf).join("\n") })),
}));

// A match may span several text nodes, since part of a changed line is stressed.
function rangeOf(element, query) {
  const start = textOf(element).indexOf(query);
  if (start < 0) return null;
  const range = new Range(), walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let offset = 0, node; (node = walker.nextNode()); offset += node.length) {
    if (start >= offset && start < offset + node.length) range.setStart(node, start - offset);
    if (start + query.length <= offset + node.length) {
      range.setEnd(node, start + query.length - offset);
      return range;
    }
  }
  return null;
}

function filter() {
  const query = search.value.trim().toLowerCase(), ranges = [];
  let shown = 0, total = 0;
  for (const fold of all(".fold[open]")) fold.open = false;
  for (const { section, name, objects } of applications) {
    for (const { element, text } of objects) {
      element.hidden = !name.includes(query) && !text.includes(query);
      shown += !element.hidden;
      total++;
      if (!query || ranges.length > 2000 || !text.includes(query)) continue;
      element.open = true;
      for (const line of all("summary b, p", element)) {
        const range = rangeOf(line, query);
        if (!range) continue;
        ranges.push(range);
        line.closest("details").open = true;
      }
    }
    section.hidden = objects.every(({ element }) => element.hidden);
    links.get(section.id).classList.toggle("match", !section.hidden);
  }
  for (const item of all("nav li")) item.hidden = !item.querySelector(".match");
  document.getElementById("summary").hidden = query !== "";
  document.getElementById("found").value = query ? `${shown} of ${total} objects` : "";
  if (window.Highlight) CSS.highlights.set("found", new Highlight(...ranges));
}

search.addEventListener("input", filter);
links.get("summary").addEventListener("click", () => {
  search.value = "";
  filter();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
