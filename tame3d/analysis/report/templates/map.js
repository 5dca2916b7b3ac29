// The bird's-eye view, in metres. SVG's y runs down, so every world y is negated.
function birdsEye(scene, pose, rounds, cited) {
  const room = scene.window;
  const reach = Math.max(Math.abs(pose.x - room.x), Math.abs(pose.y - room.y)) + 0.4;
  const frame = squareOf({ ...room, side_m: Math.max(room.side_m, 2 * reach) });
  const unit = frame.width / 32;
  const closeUp = rounds.at(-1).observation.window;
  const things = scene.objects.filter((item) => !item.shell || cited.has(item.id));
  return svg(
    "svg",
    { class: "map", viewBox: Object.values(frame).join(" "), "font-size": unit, role: "img" },
    svg("image", { href: pictureUrl(scene.picture), ...squareOf(room) }),
    rounds.map(({ observation }, index) =>
      cone(pose, observation.turn_deg, index < rounds.length - 1),
    ),
    // The smallest last, so that the pointer can reach it.
    things.sort((a, b) => area(b) - area(a)).map((item) => footprint(item, cited.has(item.id))),
    closeUp && svg("rect", { class: "window", ...squareOf(closeUp) }),
    svg("polygon", {
      class: "observer",
      points: "1.2,0 -0.7,0.7 -0.3,0 -0.7,-0.7",
      transform: `${placed(pose, 0)} scale(${unit})`,
    }),
    labels(things, cited, frame, unit),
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

function cone(pose, turnDeg, earlier) {
  const halfRad = (run.fov_deg * Math.PI) / 360;
  const [x, y] = [2 * Math.cos(halfRad), 2 * Math.sin(halfRad)];
  return svg("path", {
    class: earlier ? "cone earlier" : "cone",
    d: `M0 0L${x} ${-y}A2 2 0 0 1 ${x} ${y}Z`,
    transform: placed(pose, turnDeg),
  });
}

function footprint(item, isCited) {
  const points = item.outline.map(([x, y]) => `${x},${-y}`).join(" ");
  const title = svg("title", {}, `${item.id} ${item.label}`);
  return svg("polygon", { class: isCited ? "object cited" : "object", points }, title);
}

// Cited objects are labelled first; a label that would cover an earlier one moves up or down.
function labels(things, cited, frame, unit) {
  const taken = [];
  const citedFirst = [...things].sort((a, b) => cited.has(b.id) - cited.has(a.id));
  return citedFirst.map(({ id, label, outline: [a, , c] }) => {
    const text = `${id} ${label}`;
    const half = 0.3 * unit * text.length;
    const x = Math.min(Math.max((a[0] + c[0]) / 2, frame.x + half), frame.x + frame.width - half);
    const heights = [0, 1, -1, 2, -2].map((line) => -(a[1] + c[1]) / 2 + (line + 0.3) * unit);
    const isFree = (y) =>
      taken.every((t) => Math.abs(t.x - x) > t.half + half || Math.abs(t.y - y) > 0.95 * unit);
    const y = heights.find(isFree) ?? heights[0];
    taken.push({ x, y, half });
    return svg("text", { class: cited.has(id) ? "cited" : "other", x, y }, text);
  });
}

function scaleBar(frame, unit) {
  const [x, y] = [frame.x + unit, frame.y + frame.height - 0.5 * unit];
  return [
    svg("line", { class: "scale", x1: x, x2: x + 1, y1: y, y2: y }),
    svg("text", { x: x + 0.5, y: y - 0.3 * unit }, "1 m"),
  ];
}
