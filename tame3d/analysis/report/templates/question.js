// One question, round by round.
const quoted = (text) => `“${text}”`;

function explanation(question, details) {
  const scene = run.scenes[question.scene_id];
  const fact = (name, text) => text && html("p", {}, html("b", {}, `${name}. `), text);
  const within = details.tolerance ? `, within ${+(100 * details.tolerance).toFixed(2)}%` : "";
  const baselines = Object.entries(details.baselines).map(([name, said]) => `${name} ${quoted(said)}`);
  return html(
    "div",
    { class: "explanation" },
    question.situation && html("p", {}, html("i", {}, question.situation)),
    html(
      "p",
      { class: "faint" },
      html("a", { href: `#${new URLSearchParams({ q: question.id })}` }, question.id),
      [question.scene_id, question.kind, placeInWords(details)].map((part) => part && ` · ${part}`),
    ),
    fact("True pose", details.true_pose && `${poseInWords(details.true_pose)}. The estimate is ${details.pose_error} off.`),
    fact("Detections", scene?.missed && detectionsInWords(scene)),
    fact("Options", details.options.map(quoted).join(", ")),
    fact("True answer", question.truths.map(quoted).join(" or ") + within),
    fact("Judge’s verdict", details.verdict !== null && verdictInWords(details.verdict)),
    fact("Baselines", baselines.join(", ")),
    html(
      "div",
      { class: "findings" },
      fact("Why it stopped", details.reason),
      fact("Likely cause", details.cause?.sentence),
      details.findings.map((finding) => html("p", {}, finding)),
    ),
    details.rounds.map((_, r) => roundPanel(question.id, details, r, scene)),
  );
}

function verdictInWords(score) {
  const grade = { 0: "Incorrect", 1: "Correct" }[score] ?? `Partly correct, with a score of ${+score.toFixed(3)} out of 1`;
  return `${grade}. It grades this model’s own answer, and no true answer is known.`;
}

function detectionsInWords({ missed, spurious, true_labels }) {
  const counts = `${missed.length} missed, ${spurious.length} spurious and ${true_labels.length} mislabelled`;
  return `Against this room’s annotations: ${counts}. The enlarged map names them.`;
}

function poseInWords({ x, y, heading_deg }) {
  return `x = ${x.toFixed(2)} m, y = ${y.toFixed(2)} m, heading ${((Math.round(heading_deg) % 360) + 360) % 360}°`;
}

function placeInWords({ pose, has_pose, pose_sample, true_pose }) {
  if (!pose) return null;
  if (!has_pose) return "no pose was given, so the views are taken from the middle of the room";
  return `${pose_sample.length > 1 || true_pose ? "estimated pose:" : "at"} ${poseInWords(pose)}`;
}

function roundPanel(id, details, r, scene) {
  const round = details.rounds[r];
  const course = [
    "undecided, so it looked again",
    "stopped here",
    "recorded for the other rules; it did not affect the decision",
  ][Math.sign(r - details.stop) + 1];
  const panel = html(
    "details",
    { class: r > details.stop ? "round unused" : "round", "data-key": `${r}:${id}` },
    html("summary", {}, html("b", {}, `Round ${r}`), html("span", { class: "faint" }, course)),
    html("div", { class: "columns" }, round.trace && pictures(id, details, r, scene), scoreTable(round)),
    round.trace?.unplanned && html("p", { class: "incorrect" }, `No program: ${round.trace.unplanned}`),
    html("div", { class: "columns" }, run.experts.map((_, e) => expertPanel(round, e, scene))),
  );
  setOpen(panel, r <= details.stop);
  bindToAddress(panel, "round", `${r}:${id}`);
  return panel;
}

// An expert may have any name, even one that every object inherits, such as "constructor".
const own = (byExpert, expert) =>
  byExpert && Object.hasOwn(byExpert, expert) ? byExpert[expert] : undefined;

function citedBy(trace, expert) {
  const claim = own(trace?.verdicts, expert)?.at(-1)?.claim;
  return [...(own(trace?.evidence, expert)?.cited ?? []), ...(claim?.cited ?? [])];
}

// By id, "cited" for what a result rests on, and "named" for what any other step names.
function marksOf(trace, scene) {
  const values = Object.values(trace.evidence).flatMap(({ steps }) => steps.map((s) => s.value));
  const isNamed = ({ label, id }) => values.some((value) => `${value},`.includes(`${label} #${id},`));
  return new Map([
    ...scene.objects.filter(isNamed).map(({ id }) => [id, "named"]),
    ...run.experts.flatMap((expert) => citedBy(trace, expert)).map((id) => [id, "cited"]),
  ]);
}

function objectNames(ids, scene, marks = new Map()) {
  const labels = new Map(scene.objects.map((item) => [item.id, item.label]));
  return [...new Set(ids)].flatMap((id, index) => [
    index > 0 && ", ",
    html(marks.has(id) ? "b" : "span", {}, `${labels.get(id) ?? "unknown object"} #${id}`),
  ]);
}

function turnInWords(turnDeg) {
  const left = ((Math.round(turnDeg) % 360) + 360) % 360;
  if (left === 0) return "Straight ahead";
  if (left === 180) return "Turned around";
  return left < 180 ? `Turned ${left}° left` : `Turned ${360 - left}° right`;
}

// The ids of the objects that the first `looks` looks showed.
const seenIn = ({ rounds }, looks) => new Set(rounds.slice(0, looks).flatMap(({ trace }) => trace.observation.visible));

function additionInWords(details, r, scene) {
  const [before, known] = [seenIn(details, r), seenIn(details, r + 1)];
  const added = [...known].filter((id) => !before.has(id));
  const names = added.length ? objectNames(added, scene) : "nothing";
  return html("p", { class: "added" }, "This look added ", names, `. The map now has ${known.size} of ${scene.objects.length} objects.`);
}

function pictures(id, details, r, scene) {
  const { trace, view } = details.rounds[r];
  const { turn_deg, visible, reason, photograph } = trace.observation;
  const marks = marksOf(trace, scene);
  const picture = html("img", { src: pictureUrl(view), alt: "The observer’s view" });
  picture.onerror = () => picture.replaceWith(missingPicture(view));
  const inView = visible.length ? objectNames(visible, scene, marks) : "nothing";
  return [
    html(
      "figure",
      {},
      picture,
      html(
        "figcaption",
        {},
        html("p", {}, `${turnInWords(turn_deg)}: ${reason}.`),
        photograph && html("p", {}, `Photograph ${photograph}, which may be from another place.`),
        html("p", { class: "in-view" }, "In view: ", inView, "."),
        run.explored && additionInWords(details, r, scene),
      ),
    ),
    mapFigure(id, scene, details, r, marks),
  ];
}

function expertPanel({ trace, failed }, e, scene) {
  const expert = run.experts[e];
  const [evidence, failure] = [own(trace?.evidence, expert), own(trace?.failures, expert)];
  const [cited, form] = [citedBy(trace, expert), own(run.forms, expert)];
  const step = ({ text, value }) => html("tr", {}, html("td", {}, text), html("td", {}, value));
  const note = own(trace?.explanations, expert) ?? (form && !failed[e] && formInWords(form));
  const parts = [
    evidence && html("table", { class: "steps" }, evidence.steps.map(step)),
    evidence && html("p", {}, "Program’s result: ", html("b", {}, evidence.result ?? "cannot be known")),
    cited.length > 0 && html("p", {}, "Cites ", objectNames(cited, scene), "."),
    ...(own(trace?.verdicts, expert) ?? []).map(verdictLine),
    note && html("p", { class: "faint" }, note),
    failed[e] &&
      html("p", { class: "incorrect" }, `Failed, so its scores are uniform: ${failure ?? "it gave no answer"}`),
  ];
  const heading = html("h4", {}, "Expert ", html("code", {}, expert));
  return parts.some(Boolean) && html("div", { class: "expert" }, heading, parts);
}

function formInWords(form) {
  if (form === "answer") return "Another model’s bare answer. How far to trust it was fitted on other scenes.";
  return `Another model’s answer, given with ${form}. Its reasoning is not part of this run.`;
}

function verdictLine({ claim, accepted, reasons }) {
  const [style, verdict] = accepted ? ["correct", "passed"] : ["incorrect", "rejected"];
  return html(
    "p",
    {},
    html("span", { class: `badge ${style}` }, `critic ${verdict}`),
    claim.statement === null ? " It could not tell." : [" It claimed ", html("b", {}, claim.statement), "."],
    claim.rationale && html("i", {}, ` ${claim.rationale}`),
    reasons.length > 0 && html("span", { class: "incorrect" }, ` ${reasons.join("; ")}`),
  );
}
