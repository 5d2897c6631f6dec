/** Everything that moves, drawn afresh for each frame. */

import { faint, project, TILE } from "./iso.js";

const NIGHT = "#130f2b";

/** `coat` is dark for the locals and pale for a crew, whose scarf has its `colour`. */
export function person(brush, { x, y, colour, coat, facing = 1, stride = 0, isMoving }, time) {
  const { context } = brush;
  const swing = isMoving ? Math.sin(stride) : 0;
  const bob = isMoving ? -2 * Math.abs(swing) : 0.7 * Math.sin(2 * time + x);
  const shape = (fill, ...points) => {
    context.beginPath();
    for (const [across, down] of points) context.lineTo(across, down + bob);
    context.fillStyle = fill;
    context.fill();
  };
  brush.disc(x, y, 0, 0.28, "#00000066");
  context.save();
  context.transform(facing, 0, 0, 1, ...project(x, y));
  for (const side of [-1, 1]) {
    brush.rect(
      3 * side - 2 + 5 * swing * side,
      -13,
      4.5,
      13 - Math.max(0, 3 * swing * side),
      "#5d5596",
      2,
    );
  }
  const trail = isMoving ? 6 : 0;
  const flutter = Math.sin((isMoving ? 16 : 3) * time) * (isMoving ? 3 : 1);
  shape(
    colour,
    [0, -33],
    [-13 - trail, -27 - trail + flutter],
    [-11 - trail, -22 - trail + flutter],
    [0, -28],
  );
  shape(coat, [-6, -31], [6, -31], [8, -10], [-9 - trail / 2, -9]);
  shape("#00000030", [2, -31], [6, -31], [8, -10], [2, -10]);
  brush.rect(-2 - 4 * swing, -27 + bob, 4, 12, "#00000045", 2);
  brush.rect(-7, -45 + bob, 14, 14, coat, 7);
  brush.rect(-2, -42 + bob, 9.5, 8, NIGHT, 4);
  brush.rect(0, -40 + bob, 8, 3, colour, 1.5);
  brush.rect(-6.5, -33 + bob, 13, 4, colour, 2);
  context.restore();
}

/** The asset, or a police drone with its searchlight. */
export function drone(brush, { x, y, z, colour, isSearching }, time) {
  const height = z + 0.08 * Math.sin(3 * time + x);
  const [across, down] = project(x, y, height);
  if (isSearching) {
    brush.fill(
      [
        [x, y, height],
        [x - 0.78, y + 0.78, 0],
        [x + 0.78, y - 0.78, 0],
      ],
      faint(colour, 0.1),
    );
    brush.disc(x, y, 0, 1.1, faint(colour, 0.18));
  } else brush.disc(x, y, 0, 0.3, "#00000055");
  brush.rect(across - 15, down - 3, 30, 2.5, "#b9b2da", 1);
  for (const side of [-1, 1]) brush.rect(across + 14 * side - 8, down - 7, 16, 2.5, "#ffffff77", 2);
  brush.rect(across - 7, down - 6, 14, 11, "#e9e4ff", 5);
  brush.dot(x, y, height, 3, colour);
}

/** A column of light over the way out. */
export function beam(brush, { x, y }, colour, time) {
  const { context } = brush;
  const [across, down] = project(x, y);
  const light = context.createLinearGradient(0, down, 0, down - 7 * TILE);
  light.addColorStop(0, faint(colour, 0.3 + 0.06 * Math.sin(3 * time)));
  light.addColorStop(1, faint(colour, 0));
  context.beginPath();
  context.ellipse(across, down, 44, 22, 0, 0, Math.PI);
  context.lineTo(across - 44, down - 7 * TILE);
  context.lineTo(across + 44, down - 7 * TILE);
  context.fillStyle = light;
  context.fill();
}

export function ripple(brush, { x, y }, colour, time) {
  const age = (time / 1.3) % 1;
  brush.disc(x, y, 0, 1.6, faint(colour, 0.9), 2.5);
  brush.disc(x, y, 0, 1.6 + age * 0.7, faint(colour, 0.6 * (1 - age)), 2);
}

/** The rest is drawn in the screen's own pixels, so that it can be read at any zoom. */
export function label(brush, [x, y], text, colour, { size = 12, isSolid = false } = {}) {
  brush.text("", 0, 0, size, colour);
  const width = brush.context.measureText(text).width + size;
  brush.rect(
    x - width / 2,
    y - 0.8 * size,
    width,
    1.6 * size,
    isSolid ? colour : faint(NIGHT, 0.85),
    size / 2,
  );
  brush.text(text, x, y + 0.5, size, isSolid ? NIGHT : colour);
}

export function arrow(brush, [x, y], angle, colour) {
  const { context } = brush;
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  const shape = new Path2D("M9 0L-6 8L-2 0L-6 -8z");
  Object.assign(context, { fillStyle: colour, strokeStyle: NIGHT, lineWidth: 4 });
  context.stroke(shape);
  context.fill(shape);
  context.restore();
}

export function rain(brush, width, height, time) {
  const { context } = brush;
  context.beginPath();
  for (let drop = 0; drop < width / 16; drop++) {
    const fall = (drop * 0.618 + time * (0.9 + (drop % 5) * 0.12)) % 1;
    const x = ((drop * 7919) % (width + 80)) - fall * 80;
    context.moveTo(x, fall * height);
    context.lineTo(x - 2, fall * height + 13);
  }
  Object.assign(context, { strokeStyle: "#b9c8ff2b", lineWidth: 1 });
  context.stroke();
}
