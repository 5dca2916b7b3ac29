// The bird's-eye view, in metres. SVG's y runs down, so every world y is negated.
const LINES = { small: 30, large: 72 }; // of text, in the height of the map

function mapFigure(id, scene, details, r, marks) {
  const closeUp = details.rounds[r].trace.observation.window;
  const key = [
    details.has_pose ? `Red arrow: the ${details.true_pose ? "estimated pose" : "observer"}.` : "Red arrow: where the views were taken.",
    details.true_pose && "Black arrow: the true pose.",
    details.pose_sample.length > 1 && "Pink: other poses that fit, stronger if likelier.",
    "Blue: views. Amber: cited. Green: named by a step.",
    scene.missed && "Dashed red: missed. Dotted black: spurious or mislabelled.",
    run.explored && "Blue outline: added by this look. Faded: not seen yet, so unknown to the experts.",
    closeUp && "Dashed purple: close-up.",
  ];
  const keyText = key.filter(Boolean).join(" ");
  const enlarge = html("button", { class: "enlarge", value: `${r}:${id}` }, "Enlarge and label all");
  const map = birdsEye(scene, details, r, marks, "small");
  const caption = html("figcaption", {}, html("p", {}, keyText), enlarge);
  map.querySelector("image").onerror = () => caption.prepend(missingPicture(scene.picture));
  enlarge.onclick = map.onclick = () => go({ map: enlarge.value });
  enlarge.draw = () => [keyText, birdsEye(scene, details, r, marks, "large")];
  return html("figure", {}, map, caption);
}

// Opens the map of an "Enlarge" button, or closes the dialog if there is none.
function showEnlarged(button) {
  if (!button) return byId("enlarged").close();
  const [keyText, large] = button.draw();
  byId("enlarged-key").textContent = keyText;
  byId("enlarged-map").replaceChildren(large);
  if (!byId("enlarged").open) byId("enlarged").showModal();
  large.querySelector(".observer").scrollIntoView({ block: "center", inline: "center" });
}

// The detections and the missed objects, each with its `error`, if any, and its `name`.
function objectsWithErrors({ objects, missed = [], spurious = [], true_labels }) {
  const trueLabels = new Map(true_labels);
  const described = (item) => {
    const name = `${item.label} #${item.id}`;
    if (spurious.includes(item.id)) return { ...item, error: "spurious", name: `${name} (spurious)` };
    if (!trueLabels.has(item.id)) return { ...item, name };
    return { ...item, error: "mislabelled", name: `${name} (is ${trueLabels.get(item.id)})` };
  };
  return [...objects.map(described), ...missed.map((item) => ({ ...item, error: "missed", name: `${item.label} (missed)` }))];
}

function birdsEye(scene, { pose, true_pose, pose_sample, rounds, cause }, r, cited, size) {
  const blamed = cause?.object_ids ?? [];
  const marks = new Map([...blamed.map((id) => [id, ""]), ...cited]);
  const room = scene.window;
  const sample = pose_sample.map(([x, y, heading_deg, weight]) => ({ x, y, heading_deg, weight }));
  const offsets = [pose, true_pose ?? pose, ...sample].flatMap(({ x, y }) => [x - room.x, y - room.y]);
  const reach = Math.max(...offsets.map(Math.abs)) + 0.4;
  const frame = squareOf({ ...room, side_m: Math.max(room.side_m, 2 * reach) });
  const unit = frame.width / LINES[size];
  const looks = rounds.slice(0, r + 1).map(({ trace }) => trace.observation);
  const heaviest = Math.max(...sample.map(({ weight }) => weight));
  // The smallest last, so that the pointer can reach it.
  const things = objectsWithErrors(scene).filter((item) => !item.shell || marks.has(item.id));
  things.sort((a, b) => area(b) - area(a));
  const labelled = things.filter((item) => size === "large" || marks.has(item.id));
  const [before, known] = [seenIn({ rounds }, r), seenIn({ rounds }, r + 1)];
  const discovery = ({ id, error }) =>
    run.explored && error !== "missed" && !before.has(id) && (known.has(id) ? "added" : "unseen");
  const viewBox = Object.values(frame).join(" ");
  return svg(
    "svg",
    { class: `map ${size}`, viewBox, "font-size": unit, role: "img", "aria-label": "The room from above" },
    svg("image", { href: pictureUrl(scene.picture), ...squareOf(room) }),
    looks.map(({ turn_deg }, index) => cone(pose, turn_deg, index < r)),
    things.map((item) => footprint(item, [marks.get(item.id), item.error, blamed.includes(item.id) && "blamed", discovery(item)])),
    looks[r].window && svg("rect", { class: "window", ...squareOf(looks[r].window) }),
    sample.map((each) =>
      arrow(each, frame.width / 50, { class: "sampled", opacity: 0.3 + (0.7 * each.weight) / heaviest }),
    ),
    true_pose && svg("line", { class: "pose-error", x1: pose.x, y1: -pose.y, x2: true_pose.x, y2: -true_pose.y }),
    true_pose && arrow(true_pose, frame.width / 36, { class: "true-pose" }),
    arrow(pose, frame.width / 36, { class: "observer" }),
    labels(labelled, marks, [pose, true_pose ?? pose], frame, unit),
    scaleBar(frame, unit),
  );
}

function squareOf({ x, y, side_m }) {
  return { x: x - side_m / 2, y: -y - side_m / 2, width: side_m, height: side_m };
}

function area({ outline: [a, b, c] }) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]) * Math.hypot(b[0] - c[0], b[1] - c[1]);
}

function placed(pose, turnDeg) {
  return `translate(${pose.x} ${-pose.y}) rotate(${-pose.heading_deg - turnDeg})`;
}

function arrow(pose, lengthM, attributes) {
  const transform = `${placed(pose, 0)} scale(${lengthM})`;
  return svg("polygon", { points: "1.2,0 -0.7,0.7 -0.3,0 -0.7,-0.7", transform, ...attributes });
}

function cone(pose, turnDeg, earlier) {
  const halfRad = (run.fov_deg * Math.PI) / 360;
  const [x, y] = [2 * Math.cos(halfRad), 2 * Math.sin(halfRad)];
  return svg("path", {
    class: earlier ? "cone earlier" : "cone",
    d: `M0 0L${x} ${-y}A2 2 0 0 1 ${x} ${y}Z`,
    transform: placed(pose, turnDeg),
  });
}

function footprint(item, classes) {
  const points = item.outline.map(([x, y]) => `${x},${-y}`).join(" ");
  const title = svg("title", {}, item.name);
  return svg("polygon", { class: ["object", ...classes].filter(Boolean).join(" "), points }, title);
}

// Places around an object for its label, in lines of text, nearest first.
const LABEL_OFFSETS = [...Array(21 * 21).keys()]
  .map((n) => [2 * ((n % 21) - 10), 1.25 * (Math.floor(n / 21) - 10)])
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

// Each label takes the nearest free place, marked objects first, with a line back if it moved.
// One with no free place is left out.
function labels(things, marks, poses, frame, unit) {
  const taken = poses.map(({ x, y }) => ({ x, y: -y, half: frame.width / 36 }));
  const isFree = ({ x, y, half }) =>
    Math.abs(x - frame.x - frame.width / 2) < frame.width / 2 - half &&
    Math.abs(y - frame.y - frame.height / 2) < (frame.height - unit) / 2 &&
    taken.every((t) => Math.abs(t.x - x) > t.half + half || Math.abs(t.y - y) > 1.2 * unit);
  const [leaders, texts] = [[], []];
  for (const { id, name: text, outline } of things.sort((a, b) => marks.has(b.id) - marks.has(a.id))) {
    const [x1, y1] = [(outline[0][0] + outline[2][0]) / 2, -(outline[0][1] + outline[2][1]) / 2];
    const half = 0.3 * unit * text.length;
    const place = LABEL_OFFSETS.map(([dx, dy]) => ({ x: x1 + dx * unit, y: y1 + dy * unit, half })).find(isFree);
    if (!place) continue;
    taken.push(place);
    leaders.push(svg("line", { class: "leader", x1, y1, x2: place.x, y2: place.y }));
    const width = { textLength: 1.9 * half, lengthAdjust: "spacingAndGlyphs" };
    texts.push(svg("text", { class: marks.get(id) ?? "", x: place.x, y: place.y, ...width }, text));
  }
  return [...leaders, ...texts];
}

function scaleBar(frame, unit) {
  const [x, y] = [frame.x + unit, frame.y + frame.height - 0.5 * unit];
  return [
    svg("line", { class: "scale", x1: x, x2: x + 1, y1: y, y2: y }),
    svg("text", { x: x + 0.5, y: y - 0.7 * unit }, "1 m"),
  ];
}
