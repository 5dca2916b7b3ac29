// The list of questions. The address holds its state: #q=ID&search=WORDS&kind=KIND&tags=A,B
const PAGE = 50;
const [list, filters] = [byId("list"), [...byId("filters").children]];
let chosenTags = new Set();
let matches = [];
let firstShown = 0; // of the matches; a link to a late question skips the pages before it

const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”]/g, '"');
const number = (count) => count.toLocaleString("en");

for (const [index, question] of run.questions.entries()) {
  const { id, scene_id, text, situation, kind, truths, answer, forced } = question;
  question.index = index;
  question.words = fold([id, scene_id, text, situation, kind, ...truths, answer, forced].join("\n"));
}

// Each line is a block of questions' details, as deflated JSON in base64.
async function storedDetails(index) {
  const block = byId("details").textContent.split("\n")[Math.floor(index / run.block_size)];
  const bytes = Uint8Array.from(atob(block), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(inflated).json())[index % run.block_size];
}

const address = () => new URLSearchParams(location.hash.slice(1));

function writeAddress(id) {
  const state = { q: id, search: byId("search").value, kind: byId("kind").value, tags: [...chosenTags].join() };
  const given = Object.entries(state).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
}

function row(question) {
  const { id, text, outcome, answer, forced, truths } = question;
  const said = answer ?? (forced === null ? "no candidate" : `best guess: ${forced}`);
  const summary = html(
    "summary",
    {},
    html("span", { class: `badge ${outcome}` }, outcome),
    html("span", {}, text || `Question ${id}`),
    html(
      "span",
      {},
      html("span", { class: answer === null ? "faint" : outcome }, said),
      truths.length > 0 &&
        outcome !== "right" &&
        html("span", { class: "faint" }, ` · true: ${truths.join(" or ")}`),
    ),
  );
  const panel = html("details", { class: "question", "data-id": id }, summary);
  let filling;
  panel.fill = () =>
    (filling ??= storedDetails(question.index).then((details) => panel.append(explanation(question, details))));
  panel.ontoggle = () => {
    if (!panel.isConnected) return;
    if (panel.open) panel.fill();
    if (panel.open || address().get("q") === id) writeAddress(panel.open && id);
  };
  return panel;
}

// Adds a page of rows at either end, and returns them.
function showPage(atEnd) {
  const start = atEnd ? firstShown + list.children.length : (firstShown -= PAGE);
  const rows = matches.slice(start, start + PAGE).map(row);
  list[atEnd ? "append" : "prepend"](...rows);
  byId("earlier").hidden = firstShown === 0;
  byId("more").hidden = firstShown + list.children.length >= matches.length;
  return rows;
}

// Applies the filters, and shows the page that holds `wanted`, or else the first.
function refresh(wanted) {
  const words = fold(byId("search").value).split(/\s+/);
  const kind = byId("kind").value;
  matches = run.questions.filter(
    (question) =>
      words.every((word) => question.words.includes(word)) &&
      [...chosenTags].every((tag) => question.tags.includes(tag)) &&
      (!kind || question.kind === kind),
  );
  for (const button of filters) {
    const count = matches.filter((question) => question.tags.includes(button.value)).length;
    button.lastElementChild.textContent = number(count);
    button.disabled = count === 0 && !chosenTags.has(button.value);
    button.setAttribute("aria-pressed", chosenTags.has(button.value));
  }
  byId("count").textContent = `${number(matches.length)} of ${number(run.questions.length)} questions`;
  byId("unknown").hidden = true;
  firstShown = PAGE * Math.floor(Math.max(matches.indexOf(wanted), 0) / PAGE);
  list.replaceChildren();
  showPage(true);
}

function setFilters(state) {
  const tags = (state.get("tags") ?? "").split(",");
  chosenTags = new Set(filters.map((button) => button.value).filter((tag) => tags.includes(tag)));
  byId("search").value = state.get("search") ?? "";
  byId("kind").value = state.get("kind") ?? "";
  byId("kind").selectedIndex = Math.max(byId("kind").selectedIndex, 0);
}

function focusOn(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

async function followAddress() {
  const [state, id] = [address(), address().get("q")];
  const wanted = run.questions.find((question) => question.id === id);
  byId("enlarged").close();
  setFilters(state);
  refresh(wanted);
  if (wanted && !matches.includes(wanted)) {
    setFilters(new URLSearchParams());
    refresh(wanted);
  }
  if (wanted) {
    const panel = list.children[matches.indexOf(wanted) - firstShown];
    panel.open = true;
    await panel.fill();
    focusOn(panel.firstElementChild);
  } else if (id) {
    byId("unknown").textContent =
      `This page has no question ${quoted(id)}. It lists ${byId("sampled") ? "a sample of the" : "the"} ` +
      "test questions, and none of development or calibration.";
    byId("unknown").hidden = false;
    focusOn(byId("unknown"));
  } else if (location.hash.includes("=")) {
    focusOn(byId("questions"));
  }
}

function applyFilters() {
  refresh();
  writeAddress();
}

for (const button of filters) {
  button.onclick = () => {
    if (!chosenTags.delete(button.value)) chosenTags.add(button.value);
    applyFilters();
  };
}
// Moving within the page must leave the address, and so the filters, as they are.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    focusOn(document.querySelector(link.hash));
  };
}
byId("search").oninput = byId("kind").onchange = applyFilters;
byId("more").onclick = () => showPage(true)[0].firstElementChild.focus();
byId("earlier").onclick = () => showPage(false).at(-1).firstElementChild.focus();
window.onhashchange = followAddress;
followAddress();
