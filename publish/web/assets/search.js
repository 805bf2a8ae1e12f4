// Search for a static export. Listings' text only ever reaches the page as textContent.
"use strict";

const PAGE_SIZE = 50;
const query = (new URLSearchParams(location.search).get("q") || "").trim();
const summary = document.getElementById("summary");
const more = document.getElementById("more");

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function item(outcomes, [slug, title, description, , outcome, note]) {
  const link = element("a", title);
  link.href = `../listings/${slug}.html`;
  const check = element("p", note, "small muted");
  if (outcome) check.prepend(element("span", outcomes[outcome], `outcome ${outcome}`), " ");
  const row = element("li", "");
  row.append(link, element("p", description), check);
  return row;
}

// Called by search-index.js.
function showMatches(outcomes, rows) {
  const words = query.toLowerCase().split(/\s+/);
  const waiting = rows.filter((row) => {
    const text = row.slice(1, 4).join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const count = waiting.length.toLocaleString("en");
  summary.textContent = `${count} ${count === "1" ? "listing" : "listings"} for “${query}”.`;
  more.onclick = () => {
    const items = waiting.splice(0, PAGE_SIZE).map((row) => item(outcomes, row));
    document.getElementById("matches").append(...items);
    more.hidden = !waiting.length;
  };
  more.onclick();
}

if (query) {
  document.querySelector("input[name=q]").value = query;
  summary.textContent = "Searching…";
  const index = document.createElement("script");
  index.src = "../assets/search-index.js";
  index.onerror = () => (summary.textContent = "The search index could not be loaded.");
  document.head.append(index);
}
