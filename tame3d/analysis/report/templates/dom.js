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
