// The address is the page's whole state, as in #q=ID&q=ID&search=WORDS&kind=KIND&tags=A,B.
//   at     the section to show         rows   FIRST-LAST of the matches, if not those around q
//   round  ROUND:ID, opened or closed against its default         map    ROUND:ID, enlarged
// Every action calls `go`, and only `render` changes the page.
const LISTS = ["q", "round"];
const TEXTS = ["search", "kind", "tags", "rows", "map", "at"];

function readAddress() {
  const fragment = location.hash.slice(1);
  const given = new URLSearchParams(fragment.includes("=") ? fragment : { at: fragment });
  return Object.fromEntries([
    ...LISTS.map((name) => [name, [...new Set(given.getAll(name))]]),
    ...TEXTS.map((name) => [name, given.get(name) ?? ""]),
  ]);
}

function addressOf(state) {
  const pairs = [...LISTS, ...TEXTS].flatMap((name) => [state[name]].flat().map((value) => [name, value]));
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

let wasTyping = false;

// Takes one step, which Back undoes. The keystrokes of one search are a single step.
function go(changes, { typing = false } = {}) {
  const address = addressOf(tidied({ ...readAddress(), at: "", ...changes }));
  if (typing && wasTyping) {
    history.replaceState(null, "", address);
  } else if (address !== addressOf(readAddress())) {
    history.replaceState({ scrollY }, "");
    history.pushState(null, "", address);
  }
  wasTyping = typing;
  return render(readAddress());
}

async function followAddress(scrolledTo) {
  wasTyping = false;
  const state = readAddress();
  // A link to a question wins over filters that would hide it.
  const isHidden = (id) => questionsById.has(id) && !isMatch(questionsById.get(id), state);
  if (state.q.some(isHidden)) {
    history.replaceState(null, "", addressOf({ ...state, search: "", kind: "", tags: "", rows: "" }));
  }
  await render(readAddress());
  if (scrolledTo === undefined) showPlace(readAddress());
  else scrollTo(0, scrolledTo);
}

const toggled = (items, item) => (items.includes(item) ? items.filter((each) => each !== item) : [...items, item]);

// Makes a <details> element's state part of the list `name` in the address.
function bindToAddress(panel, name, item) {
  const step = () => go({ [name]: toggled(readAddress()[name], item) });
  panel.firstElementChild.onclick = (event) => {
    event.preventDefault();
    step();
  };
  // A browser opens it without a click when it finds a word inside.
  panel.ontoggle = () => panel.isConnected && panel.open !== panel.shouldBeOpen && step();
}

function setOpen(panel, open) {
  panel.open = panel.shouldBeOpen = open;
}
