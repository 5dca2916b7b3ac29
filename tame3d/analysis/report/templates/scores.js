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
      html("td", {}, label, " ", round.correct[k] && mark(label) && html("span", { class: "correct" }, mark(label))),
      html("td", { class: "fused" }, round.fused[k], bar(round.fused[k])),
      round.scores.map((scores) => html("td", scores[k] ? {} : { class: "unsaid" }, scores[k] ?? "–")),
    );
  const mark = (label) => (run.judged ? label !== OTHER && "✓ judged correct" : "✓ true");
  const headings = ["Candidate", "Fused", ...run.experts].map((name) => html("th", {}, name));
  const [title, signDisplay] = run.influence === "pull" ? [`Pull towards ${quoted(round.best)}`, "exceptZero"] : ["Weight", "auto"];
  const amounts = round.influence?.map((x) => x.toLocaleString("en", { minimumFractionDigits: 2, signDisplay }));
  const weights = round.best && amounts && html("tr", { class: "weights" }, [title, "", ...amounts].map((x) => html("td", {}, x)));
  return html(
    "figure",
    run.experts.length > 2 ? { class: "wide" } : {},
    html("table", { class: "scores" }, html("tr", {}, headings), round.labels.map(row), weights),
    html("figcaption", {}, html("p", {}, ruleInWords(round)), html("p", {}, tableInWords(round))),
  );
}

function ruleInWords({ needed, floor, withheld }) {
  if (withheld) return "The question was not understood, so no probability can get it answered.";
  if (!needed) return "The threshold is infinite, so nothing is accepted.";
  const line = `${needed} (the red line${run.threshold_source})`;
  const rule = run.sets
    ? `Labels fused to at least ${line} form the prediction set, which is shaded. ` +
      "It answers only if the set is one candidate and nothing else."
    : `It answers with the best candidate if that is fused to more than ${line}.`;
  return floor ? `${rule} If the best is below ${floor}, it gives up and looks no further.` : rule;
}

function tableInWords({ scores, failed, labels, best }) {
  return [
    `${OTHER} stands for every answer that is not listed. It is never given as the answer` +
      (run.sets ? ", and blocks one while it is in the set." : ", even when it is past the line."),
    "Each expert’s own probabilities are shown, before any temperature or weight.",
    scores.some((each, e) => !failed[e] && each.includes(null)) && "A dash is a label that the expert did not name.",
    failed.includes(true) && "An expert that failed counts as undecided among all labels.",
    run.influence === "weight" && "The fusion raises each expert’s probabilities to its weight, and multiplies them.",
    run.influence === "pull" && best &&
      `A pull is what the expert added to the log-odds of ${quoted(best)} against ` +
        `${quoted(labels.find((label) => label !== best))}, in this question.`,
  ]
    .filter(Boolean)
    .join(" ");
}
