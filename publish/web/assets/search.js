// Search for a static export. It follows spelling.py and matching.py of the directory section,
// and a test compares the two. Listings' text only ever reaches the page as textContent.
"use strict";

const UNSPACED = "\\u0e00-\\u0eff\\u3040-\\u30ff\\u3400-\\u9fff";
const SPACED_WORD = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}])+`;
const WORD = new RegExp(`${SPACED_WORD}|[\\p{L}\\p{N}]`, "gu");
const RUN = new RegExp(`${SPACED_WORD}|[${UNSPACED}]+`, "gu");
const FORGE_NAMESPACE = /\bio\.github\./gi;
const QUOTE = /["“”„«»]/;
const ADDRESS =
  /^([a-z][a-z0-9+.-]*:\/\/|\/\/)?(?:[^/?#@]*@)?(\[[0-9a-f:.]+\]|[^/?#:@]+)(?::([0-9]+)(?=[/?#]|$)|:(?=[^/]))?([^?#]*)(?:\?([^#]*))?(?:#.*)?$/;

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
const isAscii = (text) => !/[^\0-\x7f]/.test(text);
const uncut = (text) =>
  isAscii(text) ? text.toLowerCase().match(/[a-z0-9]+/g) : folded(text).match(WORD);
const wordsOf = (text) => (uncut(text) || []).map((word) => word.slice(0, 60));
const plainName = (name) => name.replace(FORGE_NAMESPACE, "");
const nameKey = (name) => wordsOf(plainName(name)).join(" ");

function attempt(work, otherwise) {
  try {
    return work();
  } catch {
    return otherwise;
  }
}

function placeOf(given) {
  const text = given.toLowerCase().replace(/^["'“<([ ]+|["'”>)\].,; ]+$/g, "");
  const found = !/\s/.test(text) && text.match(ADDRESS);
  if (!found) return null;
  const [, scheme, name, port, rawPath, rawQuery] = found;
  if (!(scheme || port || name.includes("."))) return null;
  let host = name.replace(/\.+$/, "").replace(/^www\./, "");
  if (!isAscii(host)) host = attempt(() => new URL(`https://${host}`).hostname, host);
  if (port && port !== "80" && port !== "443") host += `:${port}`;
  const decoded = (part) => attempt(() => decodeURIComponent(part).toLowerCase(), part);
  const parts = rawPath.split("/").map((part) => decoded(part).replace(/\.git$/, ""));
  let path = parts.filter(Boolean);
  if (path.join("/") === "robots.txt") path = [];
  const pairs = (rawQuery || "").split("&").filter((pair) => pair && !pair.startsWith("utm_"));
  const key = (depth) => [host.split(".").reverse().join("."), ...path.slice(0, depth)].join("/");
  const wholeKey = pairs.length ? `${key()}?${pairs.join("&")}` : key();
  return { host, path, key, wholeKey, hasScheme: Boolean(scheme) };
}

function textOf({ host, path }, rules) {
  return [...(rules.forges.includes(host) ? [] : host.split(".").slice(0, -1)), ...path].join(" ");
}

// Each term is a piece of text to look for among words that have a space on either side.
function termsOf(search, rules) {
  const terms = [];
  let room = rules.mostWords;
  const speltOut = (part) => {
    const place = !QUOTE.test(part) && placeOf(part);
    return place && (place.hasScheme || rules.forges.includes(place.host))
      ? textOf(place, rules)
      : part;
  };
  const parts = search.split(/\s+/);
  const text = parts.length > 1 ? parts.map(speltOut).join(" ") : search;
  for (const [number, part] of plainName(text).split(QUOTE).entries()) {
    const isQuoted = number % 2 === 1;
    for (const run of isQuoted ? [part] : folded(part).match(RUN) || []) {
      const words = wordsOf(run).slice(0, room);
      if (!words.length) continue;
      const isPrefix = !isQuoted && words.at(-1).length >= rules.shortestPrefix;
      terms.push(` ${words.join(" ")}${isPrefix ? "" : " "}`);
      room -= words.length;
    }
  }
  return terms;
}

function searchable([, listedName, description, category, addresses], rules, byWords) {
  const places = addresses.map(placeOf).filter(Boolean);
  const keys = places.flatMap((place) => [place.key(), place.wholeKey]);
  if (!byWords) return { keys };
  const name = plainName(listedName);
  const inName = wordsOf(name);
  const humps = name.replace(/([a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z]))/g, "$1 ");
  inName.push(...wordsOf(humps).filter((word) => !inName.includes(word)));
  const rest = [description, category, ...places.map((place) => textOf(place, rules))];
  const named = ` ${inName.join(" ")} `;
  return {
    named,
    whole: `${named}\n ${wordsOf(rest.join(" ")).join(" ")} `,
    names: [nameKey(name), nameKey(name.split("/").at(-1))],
    keys,
  };
}

// The numbers of the matching rows, the closest first.
function matchesOf(search, { rows, rules }) {
  const place = placeOf(search);
  const terms = termsOf(search, rules);
  const byWords = terms.length && !place?.hasScheme;
  const listings = rows.map((row) => searchable(row, rules, byWords));
  const hasKey = (key) => (one) => one.keys.includes(key);
  const hasKeyFrom = (start) => (one) => one.keys.some((key) => key.startsWith(start));
  const passing = (tests) => [
    ...new Set(tests.flatMap((test) => [...listings.keys()].filter((row) => test(listings[row])))),
  ];
  const tests = [];
  const depths = [];
  if (place) {
    const owned = rules.forges.includes(place.host) ? Math.min(2, place.path.length) : 0;
    for (let depth = place.path.length; depth >= owned; depth--) depths.push(depth);
    tests.push(hasKey(place.wholeKey), ...depths.map(place.key).map(hasKey));
    tests.push(hasKeyFrom(`${place.key()}/`));
    if (!place.path.length && place.host.includes(".")) tests.push(hasKeyFrom(`${place.key()}.`));
  }
  if (byWords) {
    const exact = nameKey(search);
    tests.splice(2, 0, (one) => one.names.includes(exact));
    tests.push((one) => terms.every((term) => one.named.includes(term)));
    tests.push((one) => terms.every((term) => one.whole.includes(term)));
  }
  const found = passing(tests);
  for (const depth of found.length ? [] : depths.slice(1)) {
    const beside = passing([hasKeyFrom(`${place.key(depth)}/`)]);
    if (beside.length) return { found: beside, areNeighbours: true };
  }
  return { found, areNeighbours: false };
}

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function item([path, name, description, , addresses, score, labels], index) {
  const link = element("a", name || addresses[0] || "Unnamed listing");
  link.href = `../listings/${path}`;
  const points = element("p", " score", "points");
  points.prepend(element("b", score.toFixed(1)));
  const chips = element("p", "", "labels");
  chips.append(...labels.flatMap((label) => [element("span", ...index.labels[label]), " "]));
  const state = chips.querySelector(".state");
  if (state) state.append(" ", chips.lastElementChild); // its note stays beside it
  const row = element("li", "");
  row.append(link, points);
  if (addresses.length) row.append(element("p", addresses[0], "where"));
  if (description) row.append(element("p", description));
  row.append(chips);
  return row;
}

const asked = new URLSearchParams(location.search);
const search = (asked.get("q") || "").trim();
const form = document.querySelector("main form");
const filters = [...form.querySelectorAll("select")].filter(({ name }) => asked.get(name));
const summary = document.getElementById("summary");

function describe(count, areNeighbours) {
  const listings = `${count.toLocaleString("en")} ${count === 1 ? "listing" : "listings"}`;
  if (!count) return `No listing matches${search && ` “${search}”`}. Try fewer words or filters.`;
  if (areNeighbours) return `No listing has the address “${search}”. ${listings} on the same site:`;
  return `${listings}${search && ` for “${search}”`}.`;
}

// Called by search-index.js.
function showMatches(index) {
  const everything = { found: [...index.rows.keys()], areNeighbours: false };
  let { found, areNeighbours } = search ? matchesOf(search, index) : everything;
  for (const { name } of filters) {
    const group = new Set(new Map(Object.entries(index.groups[name])).get(asked.get(name)));
    found = found.filter((row) => group.has(row));
  }
  summary.textContent = describe(found.length, areNeighbours);
  const list = document.getElementById("matches");
  const more = document.getElementById("more");
  const show = (count) => {
    const next = found.slice(list.children.length, count);
    list.append(...next.map((row) => item(index.rows[row], index)));
    more.hidden = list.children.length === found.length;
  };
  // The rows are made after the page has loaded, so the browser cannot bring back the place itself.
  const remember = () => history.replaceState({ shown: list.children.length, top: scrollY }, "");
  more.onclick = () => {
    show(list.children.length + index.rules.pageSize);
    remember();
  };
  list.onclick = remember;
  show(history.state?.shown || index.rules.pageSize);
  if (history.state) scrollTo({ top: history.state.top, behavior: "instant" });
}

if (search || filters.length) {
  form.elements.q.value = search;
  for (const filter of filters) filter.value = asked.get(filter.name);
  form.querySelector("details").open = filters.length > 0;
  summary.textContent = "Searching…";
  const index = document.createElement("script");
  index.src = "../assets/search-index.js";
  index.onerror = () => (summary.textContent = "The search index could not be loaded.");
  document.head.append(index);
}
