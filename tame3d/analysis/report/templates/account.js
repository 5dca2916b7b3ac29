// One question, round by round.
const EXPERTS = { egocentric: "Egocentric", global: "Global" };

function account(entry, story) {
  const scene = run.scenes[entry.scene_id];
  const place = story.pose
    ? ` · at x = ${story.pose.x.toFixed(2)} m, y = ${story.pose.y.toFixed(2)} m, ` +
      `heading ${story.pose.heading_deg.toFixed(0)}°`
    : "";
  return html(
    "div",
    { class: "account" },
    entry.situation && html("p", {}, html("i", {}, entry.situation)),
    html(
      "p",
      { class: "faint" },
      html("a", { href: `#q=${encodeURIComponent(entry.id)}` }, entry.id),
      ` · ${entry.scene_id}${entry.kind ? ` · ${entry.kind}` : ""}${place}`,
    ),
    html(
      "div",
      { class: "findings" },
      html("p", {}, html("b", {}, "Why it stopped. "), story.reason),
      story.findings.map((finding) => html("p", {}, finding)),
    ),
    story.rounds.map((_, index) => roundPanel(story, index, scene)),
  );
}

function roundPanel(story, index, scene) {
  const round = story.rounds[index];
  const course =
    index < story.stop
      ? "undecided, so it looked again"
      : index === story.stop
        ? "stopped here"
        : "played after the decision, which it did not affect";
  const panel = html(
    "details",
    { class: index > story.stop ? "round unused" : "round" },
    html("summary", {}, html("b", {}, `Round ${index}`), html("span", { class: "faint" }, course)),
    html(
      "div",
      { class: "columns pictured" },
      round.view && pictures(story, index, scene),
      scoreTable(round),
    ),
    round.unplanned && html("p", { class: "wrong" }, `No program: ${round.unplanned}`),
    html("div", { class: "columns" }, Object.keys(EXPERTS).map((e) => expertPanel(round, e, scene))),
  );
  panel.open = index <= story.stop;
  return panel;
}

function citedBy(round, expert) {
  const claims = round.verdicts[expert] ?? [];
  return [...(round.evidence[expert]?.cited ?? []), ...(claims.at(-1)?.claim.cited ?? [])];
}

function names(ids, scene, cited = new Set()) {
  const labels = new Map(scene?.objects.map((item) => [item.id, item.label]));
  return [...new Set(ids)].flatMap((id, index) => [
    index > 0 && ", ",
    html("span", cited.has(id) ? { class: "cited-name" } : {}, `${id} ${labels.get(id) ?? "(unknown)"}`),
  ]);
}

function turnInWords(turnDeg) {
  const left = ((turnDeg % 360) + 360) % 360;
  if (left === 0) return "Straight ahead";
  if (left === 180) return "Turned around";
  return left < 180 ? `Turned ${left}° left` : `Turned ${360 - left}° right`;
}

function pictures(story, index, scene) {
  const round = story.rounds[index];
  const { turn_deg, visible, reason, window: closeUp } = round.observation;
  const cited = new Set(Object.keys(EXPERTS).flatMap((expert) => citedBy(round, expert)));
  const map = birdsEye(scene, story.pose, story.rounds.slice(0, index + 1), cited);
  const allLabels = html("input", { type: "checkbox" });
  allLabels.onchange = () => map.classList.toggle("all-labels", allLabels.checked);
  return [
    html(
      "figure",
      {},
      html("img", { src: pictureUrl(round.view), alt: "The observer's view" }),
      html(
        "figcaption",
        {},
        html("p", {}, `${turnInWords(turn_deg)}: ${reason}.`),
        html("p", {}, "In view: ", visible.length ? names(visible, scene, cited) : "nothing", "."),
      ),
    ),
    html(
      "figure",
      {},
      map,
      html(
        "figcaption",
        {},
        `Red: the observer. Blue: views. Amber: cited.${closeUp ? " Dashed: close-up." : ""} `,
        html("label", {}, allLabels, "Label all"),
      ),
    ),
  ];
}

function scoreTable(round) {
  const percent = (probability) => `${100 * probability}%`;
  const [needed, criterion] = run.criteria[round.number];
  const rows = round.candidates.map((label, index) => {
    const fill = html("div", { class: "fill", style: `width: ${percent(round.fused[index])}` });
    const threshold =
      needed !== null &&
      html("div", { class: "threshold", style: `left: ${percent(needed)}` });
    return html(
      "tr",
      round.passing[index] ? { class: "passes" } : {},
      html("td", {}, label, " ", index === round.truth && html("span", { class: "right" }, "✓ true")),
      [round.scores.egocentric, round.scores.global, round.fused].map((scores) =>
        html("td", {}, scores[index].toFixed(3)),
      ),
      html("td", { class: "bar-cell" }, html("div", { class: "bar" }, fill, threshold)),
    );
  });
  const order = [...rows.keys()].sort((a, b) => round.fused[b] - round.fused[a]);
  const headings = ["Candidate", "Ego.", "Global", "Fused", ""];
  return html(
    "figure",
    { class: "scrolls" },
    html(
      "table",
      { class: "scores" },
      html("tr", {}, headings.map((heading) => html("th", {}, heading))),
      order.map((index) => rows[index]),
    ),
    html("figcaption", {}, html("p", {}, `${criterion} The experts’ own scores are unscaled.`)),
  );
}

function expertPanel(round, expert, scene) {
  const evidence = round.evidence[expert];
  const cited = citedBy(round, expert);
  const parts = [
    evidence && [
      html(
        "table",
        { class: "steps" },
        evidence.steps.map((step) =>
          html("tr", {}, html("td", {}, step.text), html("td", {}, step.value)),
        ),
      ),
      html("p", {}, "Program's result: ", html("b", {}, evidence.result ?? "cannot be known")),
    ],
    cited.length > 0 && html("p", {}, "Cites ", names(cited, scene), "."),
    (round.verdicts[expert] ?? []).map(verdictLine),
    round.explanations[expert] && html("p", { class: "faint" }, round.explanations[expert]),
    round.failures[expert] &&
      html("p", { class: "wrong" }, `Failed, so its scores are uniform: ${round.failures[expert]}`),
  ].flat();
  const heading = html("h4", {}, `${EXPERTS[expert]} expert`);
  return parts.some(Boolean) && html("div", { class: "expert" }, heading, parts);
}

function verdictLine({ claim, accepted, reasons }) {
  return html(
    "p",
    {},
    html("span", { class: `badge ${accepted ? "right" : "wrong"}` }, `critic ${accepted ? "passed" : "rejected"}`),
    claim.statement === null ? " It could not tell." : [" It claimed ", html("b", {}, claim.statement), "."],
    claim.rationale && html("i", {}, ` ${claim.rationale}`),
    reasons.length > 0 && html("span", { class: "wrong" }, ` ${reasons.join("; ")}`),
  );
}
