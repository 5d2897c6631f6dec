/** Isometric drawing. Tiles run along `x` (down and right) and `y` (down and left), and `z` is up. */

export const TILE = 32;

export const project = (x, y, z = 0) => [(x - y) * TILE, ((x + y) * TILE) / 2 - z * TILE];

export const unproject = (across, down) => ({
  x: (down + across / 2) / TILE,
  y: (down - across / 2) / TILE,
});

const channels = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));

export const shade = (hex, light) =>
  `rgb(${channels(hex).map((value) => Math.min(255, value * light))})`;

export const faint = (hex, alpha) => `rgba(${channels(hex)},${alpha})`;

/** The same numbers for the same seed, so that the city looks the same every night. */
export function dice(seed) {
  let state = Math.floor(Math.abs(seed) * 9973) + 7;
  return () => {
    state = (state * 48271) % 2147483647;
    return (state % 10007) / 10007;
  };
}

export class Brush {
  constructor(context) {
    this.context = context;
    context.lineJoin = context.lineCap = "round";
  }

  #trace(points) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...project(...point));
  }

  fill(points, colour) {
    this.#trace(points);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  line(points, colour, width = 1) {
    this.#trace(points);
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width });
    this.context.stroke();
  }

  /** Draw with a halo. It is slow, so it is for what is drawn once. */
  glowing(colour, draw) {
    const { context } = this;
    context.save();
    Object.assign(context, { shadowColor: colour, shadowBlur: 12 * context.getTransform().a });
    draw();
    context.restore();
  }

  neon(points, colour, width = 2) {
    this.glowing(colour, () => this.line(points, colour, width));
  }

  tile(x, y, width, depth, colour, z = 0) {
    this.fill(
      [
        [x, y, z],
        [x + width, y, z],
        [x + width, y + depth, z],
        [x, y + depth, z],
      ],
      colour,
    );
  }

  /** A circle on the level. With a `width`, it is a ring. */
  disc(x, y, z, radius, colour, width) {
    const { context } = this;
    context.beginPath();
    context.ellipse(
      ...project(x, y, z),
      radius * TILE * Math.SQRT2,
      radius * TILE * Math.SQRT1_2,
      0,
      0,
      7,
    );
    Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: width ?? 1 });
    context[width ? "stroke" : "fill"]();
  }

  dot(x, y, z, radius, colour) {
    this.context.beginPath();
    this.context.arc(...project(x, y, z), radius, 0, 7);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  /** Light that falls on the ground. */
  pool(x, y, radius, colour, alpha) {
    const { context } = this;
    const reach = radius * TILE * Math.SQRT2;
    context.save();
    context.transform(1, 0, 0, 0.5, ...project(x, y));
    const light = context.createRadialGradient(0, 0, 0, 0, 0, reach);
    light.addColorStop(0, faint(colour, alpha));
    light.addColorStop(1, faint(colour, 0));
    context.fillStyle = light;
    context.fillRect(-reach, -reach, 2 * reach, 2 * reach);
    context.restore();
  }

  /**
   * A box that is centred on `x` and `y`. `decorate(width, height, isLeft)` draws on each of its two
   * walls in flat coordinates, from the wall's top left corner.
   */
  box({ x = 0, y = 0, z = 0, size, width = size, depth = size, height, colour }, decorate) {
    const { context } = this;
    const [west, east, north, south] = [x - width / 2, x + width / 2, y - depth / 2, y + depth / 2];
    for (const [corner, span, slope, light] of [
      [west, width, 0.5, 0.74],
      [east, depth, -0.5, 0.52],
    ]) {
      context.save();
      context.transform(1, slope, 0, 1, ...project(corner, south, z + height));
      context.fillStyle = shade(colour, light);
      context.fillRect(0, 0, span * TILE, height * TILE);
      decorate?.(span * TILE, height * TILE, slope > 0);
      context.restore();
    }
    this.tile(west, north, width, depth, colour, z + height);
    const rim = [
      [west, south, z + height],
      [east, south, z + height],
      [east, north, z + height],
    ];
    this.line(rim, shade(colour, 1.35));
    return rim;
  }

  cylinder({ x = 0, y = 0, z = 0, radius, top = radius, height, colour }) {
    const { context } = this;
    const [[across, foot], [, head]] = [project(x, y, z), project(x, y, z + height)];
    const [wide, narrow] = [radius, top].map((each) => each * TILE * Math.SQRT2);
    const side = context.createLinearGradient(across - wide, 0, across + wide, 0);
    side.addColorStop(0.2, shade(colour, 0.85));
    side.addColorStop(1, shade(colour, 0.42));
    context.beginPath();
    context.ellipse(across, foot, wide, wide / 2, 0, 0, Math.PI);
    context.lineTo(across - narrow, head);
    context.lineTo(across + narrow, head);
    context.fillStyle = side;
    context.fill();
    this.disc(x, y, z + height, top, colour);
  }

  rect(x, y, width, height, colour, radius = 0) {
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  text(text, x, y, size, colour) {
    const font = `700 ${size}px "Bricolage Grotesque", sans-serif`;
    Object.assign(this.context, {
      font,
      fillStyle: colour,
      textAlign: "center",
      textBaseline: "middle",
    });
    this.context.fillText(text, x, y);
  }
}

/** A picture that is drawn once, around an origin, and then stamped wherever it is needed. */
export function bake([left, top, width, height], scale, draw) {
  const canvas = document.createElement("canvas");
  Object.assign(canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  const context = canvas.getContext("2d");
  context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
  draw(new Brush(context));
  return (onto, x, y) =>
    onto.drawImage(canvas, x + left, y + top, canvas.width / scale, canvas.height / scale);
}
