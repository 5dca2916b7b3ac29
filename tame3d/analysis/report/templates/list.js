// The list of questions: search, filters, and rows that are filled in when opened.
const PAGE = 50;
const chosenTags = new Set();
const fold = (text) => text.normalize("NFKC").toLowerCase();
const linkedId = () => new URLSearchParams(location.hash.slice(1)).get("q");
let matches = [];

for (const [index, entry] of run.questions.entries()) {
  const { id, scene_id, text, situation, kind, truths, answer, forced } = entry;
  entry.index = index;
  entry.words = fold([id, scene_id, text, situation, kind, truths, answer, forced].join("\n"));
}

// Each line is a block of accounts, as deflated JSON in base64.
async function storedAccount(index) {
  const block = byId("details").textContent.split("\n")[Math.floor(index / run.block_size)];
  const bytes = Uint8Array.from(atob(block), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(inflated).json())[index % run.block_size];
}

function row(entry) {
  const said = entry.answer ?? (entry.forced === null ? "no candidate" : `forced: ${entry.forced}`);
  const details = html(
    "details",
    { class: "question", "data-id": entry.id },
    html(
      "summary",
      {},
      html("span", { class: `badge ${entry.outcome}` }, entry.outcome),
      html("span", {}, entry.text || `Question ${entry.id}`),
      html(
        "span",
        {},
        html("span", { class: entry.answer === null ? "faint" : entry.outcome }, said),
        entry.truths.length > 0 &&
          entry.outcome !== "right" &&
          html("span", { class: "faint" }, ` · true: ${entry.truths.join(" or ")}`),
      ),
    ),
  );
  const fill = async () => {
    details.append(explanation(entry, await storedAccount(entry.index)));
    if (entry.id === linkedId()) details.scrollIntoView();
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function showMore() {
  const list = byId("list");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(row));
  byId("more").hidden = list.children.length >= matches.length;
}

function refresh() {
  const words = fold(byId("search").value).split(/\s+/);
  const kind = byId("kind").value;
  matches = run.questions.filter(
    (entry) =>
      words.every((word) => entry.words.includes(word)) &&
      [...chosenTags].every((tag) => entry.tags.includes(tag)) &&
      (!kind || entry.kind === kind),
  );
  for (const button of byId("filters").children) {
    const count = matches.filter((entry) => entry.tags.includes(button.value)).length;
    button.lastElementChild.textContent = count;
    button.disabled = count === 0 && !chosenTags.has(button.value);
    button.setAttribute("aria-pressed", chosenTags.has(button.value));
  }
  byId("count").textContent = `${matches.length} of ${run.questions.length} questions`;
  byId("list").replaceChildren();
  showMore();
}

// report.html#q=ID opens that question.
function followLink() {
  const entry = run.questions.find((candidate) => candidate.id === linkedId());
  if (!entry) return;
  chosenTags.clear();
  byId("kind").value = byId("search").value = "";
  refresh();
  while (byId("list").children.length <= entry.index) showMore();
  byId("list").children[entry.index].open = true;
}

for (const button of byId("filters").children) {
  button.onclick = () => {
    if (!chosenTags.delete(button.value)) chosenTags.add(button.value);
    refresh();
  };
}
byId("search").oninput = byId("kind").onchange = refresh;
byId("more").onclick = showMore;
window.onhashchange = followLink;
refresh();
followLink();
