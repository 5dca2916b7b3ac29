// The list of questions, and what the address makes of it.
const PAGE = 50;
const [list, filters] = [byId("list"), [...document.querySelectorAll(".filters button")]];
const questionsById = new Map(run.questions.map((question) => [question.id, question]));
const OUTCOMES = { partial: "partly correct" };

const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”]/g, '"');
const number = (count) => count.toLocaleString("en");

for (const [index, question] of run.questions.entries()) {
  const { id, scene_id, text, situation, kind, truths, answer, forced, before } = question;
  question.index = index;
  question.words = fold([id, scene_id, text, situation, kind, ...truths, answer, forced, before].join("\n"));
}

// Each line is a block of questions' details, as deflated JSON in base64.
async function storedDetails(index) {
  const block = byId("details").textContent.split("\n")[Math.floor(index / run.block_size)];
  const bytes = Uint8Array.from(atob(block), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(inflated).json())[index % run.block_size];
}

function row(question) {
  const { id, text, outcome, answer, forced, truths, before } = question;
  const said = answer ?? (forced === null ? "no candidate" : `best guess: ${forced}`);
  const asides = [before && `was: ${before}`, truths.length && outcome !== "correct" && `true: ${truths.join(" or ")}`];
  const summary = html(
    "summary",
    {},
    html("span", { class: `badge ${outcome}` }, OUTCOMES[outcome] ?? outcome),
    html("span", {}, text || `Question ${id}`),
    html(
      "span",
      {},
      html("span", { class: answer === null ? "faint" : outcome }, said),
      asides.filter(Boolean).map((aside) => html("span", { class: "faint" }, ` · ${aside}`)),
    ),
  );
  const panel = html("details", { class: "question", "data-id": id }, summary);
  bindToAddress(panel, "q", id);
  return panel;
}

const rowOf = (question) => (question.row ??= row(question));
const tagsOf = (state) => state.tags.split(",").filter(Boolean);

function isMatch(question, state) {
  return (
    fold(state.search).split(/\s+/).every((word) => question.words.includes(word)) &&
    tagsOf(state).every((tag) => question.tags.includes(tag)) &&
    (!state.kind || question.kind === state.kind)
  );
}

const matchesOf = (state) => run.questions.filter((question) => isMatch(question, state));

// The range of the matches to show: the stated `rows`, and the pages of all open questions.
function rangeOf({ q, rows }, matches) {
  const places = q.map((id) => matches.indexOf(questionsById.get(id))).filter((place) => place >= 0);
  const [, first, last] = /^(\d+)-(\d+)$/.exec(rows) ?? [];
  if (first && first <= matches.length) places.push(Math.max(first - 1, 0), Math.min(last, matches.length) - 1);
  const pages = places.length ? places.map((place) => Math.max(Math.floor(place / PAGE), 0)) : [0];
  return [PAGE * Math.min(...pages), PAGE * (Math.max(...pages) + 1)];
}

let shownRange = [0, PAGE];
const rowsText = ([start, end]) => `${start + 1}-${end}`;

// Drops from a state what its filters hide, and states the rows only where they need stating.
function tidied(state) {
  const matches = matchesOf(state);
  const q = state.q.filter((id) => matches.includes(questionsById.get(id)));
  const isOpen = (item) => q.includes(item.slice(item.indexOf(":") + 1));
  const sameFilters = ["search", "kind", "tags"].every((name) => state[name] === readAddress()[name]);
  const wanted = sameFilters ? state.range ?? shownRange : null;
  const isDefault = !wanted || `${wanted}` === `${rangeOf({ q, rows: "" }, matches)}`;
  return { ...state, q, round: state.round.filter(isOpen), rows: isDefault ? "" : rowsText(wanted) };
}

function renderControls(state, matches) {
  const [tags, kinds] = [tagsOf(state), byId("kind")];
  if (byId("search").value !== state.search) byId("search").value = state.search;
  kinds.value = state.kind;
  for (const button of filters) {
    const count = matches.filter((question) => question.tags.includes(button.value)).length;
    const chosen = tags.includes(button.value);
    button.lastElementChild.textContent = number(count);
    button.disabled = count === 0 && !chosen;
    button.hidden = button.dataset.total === "0" && !chosen;
    button.setAttribute("aria-pressed", chosen);
  }
  byId("count").textContent = `${number(matches.length)} of ${number(run.questions.length)} questions`;
  byId("clear").hidden = !(state.search || state.kind || state.tags);
  const unknown = state.q.filter((id) => !questionsById.has(id));
  byId("unknown").hidden = !unknown.length;
  byId("unknown").textContent =
    `This page has no question ${unknown.map(quoted).join(" or ")}. It lists ` +
    `${byId("sampled") ? "a sample of the" : "the"} test questions, and none of development or calibration.`;
}

async function render(state) {
  const matches = matchesOf(state);
  renderControls(state, matches);
  shownRange = rangeOf(state, matches);
  const shown = matches.slice(...shownRange);
  const rows = shown.map(rowOf);
  // Only if they differ, since replacing a row takes the focus from it.
  if (rows.length !== list.children.length || rows.some((each, n) => each !== list.children[n])) {
    list.replaceChildren(...rows);
  }
  byId("earlier").hidden = shownRange[0] === 0;
  byId("more").hidden = shownRange[1] >= matches.length;
  for (const question of shown) setOpen(question.row, state.q.includes(question.id));
  const opened = shown.filter((question) => question.row.open);
  await Promise.all(opened.map((question) => (question.filling ??= fill(question))));
  const { round, map } = readAddress(); // which may have changed meanwhile
  for (const panel of list.querySelectorAll(".round")) {
    setOpen(panel, panel.classList.contains("unused") === round.includes(panel.dataset.key));
  }
  showEnlarged([...list.querySelectorAll("[open] .enlarge")].find((button) => button.value === map));
}

async function fill(question) {
  question.row.append(explanation(question, await storedDetails(question.index)));
  keepFitting(question.row);
}

function focusOn(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

// Scrolls to what the last step was about.
function showPlace(state) {
  const section = [...document.querySelectorAll("h2")].find((heading) => heading.id === state.at);
  const question = questionsById.get(state.q.at(-1));
  if (section) focusOn(section);
  else if (question) focusOn(question.row.firstElementChild);
  else if (state.q.length) focusOn(byId("unknown"));
  else if (addressOf({ ...state, at: "" }) !== "#") focusOn(byId("questions"));
}

async function showRange(range, focused) {
  await go({ range });
  matchesOf(readAddress())[focused].row.firstElementChild.focus();
}

for (const button of filters) {
  button.onclick = () => go({ tags: toggled(tagsOf(readAddress()), button.value).join() });
}
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    go({ at: link.hash.slice(1) });
    showPlace(readAddress());
  };
}
byId("search").oninput = () => go({ search: byId("search").value }, { typing: true });
byId("kind").onchange = () => go({ kind: byId("kind").value });
byId("clear").onclick = () => go({ search: "", kind: "", tags: "" });
byId("more").onclick = () => showRange([shownRange[0], shownRange[1] + PAGE], shownRange[1]);
byId("earlier").onclick = () => showRange([shownRange[0] - PAGE, shownRange[1]], shownRange[0] - 1);
byId("enlarged").onclose = () => !byId("enlarged").open && readAddress().map && go({ map: "" });
history.scrollRestoration = "manual";
window.onpopstate = (event) => followAddress(event.state?.scrollY);
keepFitting(document);
followAddress();
