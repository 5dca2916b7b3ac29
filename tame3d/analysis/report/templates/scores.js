// A round's labels: each expert's probability, the fused one, and the threshold.
const OTHER = "<OTHER>";

function scoreTable(round) {
  const percent = (probability) => `${(100 * probability).toFixed(1)}%`;
  const bar = (fused) =>
    html(
      "div",
      { class: "bar" },
      html("div", { class: "fill", style: `width: ${percent(fused)}` }),
      round.needed && html("div", { class: "threshold", style: `left: ${percent(round.needed)}` }),
    );
  const row = (label, k) =>
    html(
      "tr",
      round.passing[k] ? { class: "passes" } : {},
      html("td", {}, label, " ", round.correct[k] && html("span", { class: "right" }, "✓ true")),
      round.scores.map((scores, e) =>
        html("td", round.listed[e][k] && !round.failed[e] ? {} : { class: "unsaid" }, scores[k]),
      ),
      html("td", { class: "fused" }, round.fused[k], bar(round.fused[k])),
    );
  const headings = ["Candidate", ...run.experts, "Fused"].map((name) => html("th", {}, name));
  return html(
    "figure",
    {},
    html(
      "div",
      { class: "scrolls" },
      html("table", { class: "scores" }, html("tr", {}, headings), round.labels.map(row)),
    ),
    html("figcaption", {}, html("p", {}, ruleInWords(round)), html("p", {}, tableInWords(round))),
  );
}

function ruleInWords({ needed, floor, withheld }) {
  if (withheld) return "The question was not understood, so no probability can get it answered.";
  if (!needed) return "The threshold is infinite, so nothing is accepted.";
  const line = `${needed} (the red line${run.left_out ? ", set by all the other scenes" : ""})`;
  const rule = run.sets
    ? `Labels fused to at least ${line} form the prediction set, which is shaded. ` +
      "It answers only if the set is one candidate and nothing else."
    : `It answers with the best candidate if that is fused to more than ${line}.`;
  return floor ? `${rule} If the best is below ${floor}, it gives up and looks no further.` : rule;
}

function tableInWords({ listed, failed }) {
  return [
    `${OTHER} stands for every answer that is not listed. It is never given as the answer` +
      (run.sets ? ", and blocks one while it is in the set." : ", even when it is past the line."),
    "The experts’ own probabilities are shown before alignment.",
    listed.flat().includes(false) &&
      `In italics, an expert did not name the label, which gets a share of its ${OTHER}.`,
    failed.includes(true) && "An expert that failed has uniform scores, in italics.",
  ]
    .filter(Boolean)
    .join(" ");
}
