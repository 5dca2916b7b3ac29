// Every string becomes a text node or an attribute's value, never markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

// The namespace is a name, and is never fetched.
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const byId = (id) => document.getElementById(id);
const pictureUrl = (name) => `views/${encodeURIComponent(name)}`;
const run = JSON.parse(byId("run").textContent);

const missingPicture = (name) =>
  html("p", { class: "missing" }, `views/${name} is missing. Keep the folder views beside this page.`);

// A table that is wider than its place becomes a card for each row, so that nothing is cut off.
function fit(table) {
  table.classList.remove("stacked");
  table.classList.toggle("stacked", table.offsetWidth > table.parentElement.clientWidth + 1);
}

function keepFitting(within) {
  for (const table of within.querySelectorAll("table:has(th)")) {
    const [headings, ...rows] = [...table.rows].map((row) => [...row.cells]);
    for (const cells of rows) cells.slice(1).forEach((cell, n) => (cell.dataset.label = headings[n + 1].textContent));
    fit(table);
    const observer = new ResizeObserver(() => requestAnimationFrame(() => fit(table)));
    for (const element of [table, table.parentElement]) observer.observe(element);
  }
}
