/** Everything that stands still. Each is drawn once, around its own foot. */

import { bake, dice, faint, shade, TILE } from "./iso.js";

const [CYAN, GOLD, GREEN, PINK] = ["#4de1ff", "#ffd166", "#7dff9b", "#ff7ad0"];
const [GLASS, STONE, RUST] = ["#2f4590", "#aaa3ad", "#4b3a6b"];
const CARGO = ["#e0703a", "#2fa1ab", "#c9443f", "#d9a93c"];

const windows =
  (brush, roll, colours, [wide, tall] = [9, 5]) =>
  (width, height) => {
    const columns = Math.floor((width - 8) / (wide + 5));
    const margin = (width - columns * (wide + 5) + 5) / 2;
    for (let y = 9; y < height - tall - 6; y += tall + 7) {
      for (let column = 0; column < columns; column++) {
        const lit = faint(colours[Math.floor(roll() * colours.length)], 0.35 + 0.6 * roll());
        brush.rect(margin + column * (wide + 5), y, wide, tall, roll() < 0.55 ? lit : "#00000030");
      }
    }
  };

const masonry = (brush) => (width, height) => {
  for (let y = 12, row = 0; y < height; y += 12, row++) {
    brush.rect(0, y, width, 1, "#00000022");
    for (let x = row % 2 ? 9 : 20; x < width; x += 22) brush.rect(x, y - 12, 1, 12, "#00000022");
  }
};

function battlement(brush, { size, height }, decorate) {
  brush.box({ size, height: height - 0.3, colour: STONE }, (...wall) => {
    masonry(brush)(...wall);
    decorate?.(...wall);
  });
  const count = Math.round(size / 0.7);
  const places = Array.from({ length: count }, (_, at) => ((at + 0.5) / count - 0.5) * size);
  const isOuter = (value) => value === places[0] || value === places.at(-1);
  for (const x of places) {
    for (const y of places.filter((each) => isOuter(x) || isOuter(each))) {
      brush.box({ x, y, z: height - 0.3, size: 0.4, height: 0.3, colour: STONE });
    }
  }
}

const banner = (brush) => (width, height) => {
  brush.rect(width / 2 - 9, 10, 18, height * 0.5, "#27357c", [0, 0, 9, 9]);
  brush.glowing(GOLD, () => brush.rect(width / 2 - 4, 20, 8, 11, GOLD, [1, 1, 5, 5]));
};

function cargo(brush, roll, place, levels) {
  const first = Math.floor(roll() * CARGO.length);
  for (let level = 0; level < levels; level++) {
    const colour = CARGO[(first + level) % CARGO.length];
    brush.box(
      { ...place, z: (place.z ?? 0) + 0.8 * level, height: 0.8, colour },
      (width, height) => {
        for (let x = 4; x < width - 2; x += 5) brush.rect(x, 3, 1.5, height - 6, "#00000030");
      },
    );
  }
}

function booth(brush, { size, glow }, sign) {
  const half = size / 2;
  brush.box({ x: -0.1, y: -0.1, size: 0.3, height: 0.85, colour: glow });
  brush.dot(-0.1, -0.1, 1, 5.5, "#e8c4a6");
  brush.box({ size, height: 0.5, colour: "#4d3f78" }, (width, height, isLeft) => {
    if (isLeft) brush.glowing(glow, () => brush.text(sign, width / 2, height / 2, 8.5, glow));
    else brush.rect(4, 6, width - 8, 3, glow);
  });
  for (const [x, y] of [
    [-half, half],
    [half, half],
    [half, -half],
  ])
    brush.line(
      [
        [x, y, 0.5],
        [x, y, 1.5],
      ],
      "#9c92c2",
      2,
    );
  for (let stripe = 0; stripe < 5; stripe++) {
    const [from, to] = [stripe, stripe + 1].map((at) => (at / 5 - 0.5) * (size + 0.3));
    const slope = [
      [from, -half, 1.85],
      [to, -half, 1.85],
      [to, half + 0.15, 1.5],
      [from, half + 0.15, 1.5],
    ];
    brush.fill(slope, stripe % 2 ? "#f6f2ea" : glow);
  }
}

const PAINTERS = {
  spire(brush, { size }, roll) {
    for (const [z, share, height] of [
      [0, 1, 3],
      [3, 0.7, 2.8],
      [5.8, 0.42, 2],
    ]) {
      const tier = { z, size: size * share, height, colour: GLASS };
      brush.neon(brush.box(tier, windows(brush, roll, [CYAN], [3, 16])), CYAN);
    }
    brush.neon(
      [
        [0, 0, 7.8],
        [0, 0, 9.5],
      ],
      "#ffffff",
    );
    brush.glowing(CYAN, () => [8.4, 8.9].map((z) => brush.disc(0, 0, z, 9.5 - z, CYAN, 1.5)));
  },
  tower(brush, { size, height }, roll) {
    const body = { size, height: height - 0.5, colour: GLASS };
    brush.neon(brush.box(body, windows(brush, roll, [CYAN, CYAN, "#ffffff"])), CYAN, 1.5);
    brush.box({ x: -0.4, y: -0.3, z: height - 0.5, size: 1.1, height: 0.5, colour: "#3d55a8" });
    brush.line(
      [
        [0.7, 0.4, height - 0.5],
        [0.7, 0.4, height + 0.5],
      ],
      "#8fa3e0",
      1.5,
    );
    brush.glowing(PINK, () => brush.dot(0.7, 0.4, height + 0.5, 2, PINK));
  },
  rack(brush, { size, height }, roll) {
    brush.box({ size, height, colour: "#263566" }, windows(brush, roll, [CYAN, GREEN], [4, 2]));
  },
  keep(brush, { size, height }) {
    battlement(brush, { size, height: height - 1.6 }, banner(brush));
    brush.cylinder({ z: height - 1.9, radius: 0.85, height: 0.9, colour: STONE });
    brush.cylinder({ z: height - 1, radius: 1, top: 0.02, height: 1.3, colour: "#e5b84e" });
  },
  turret: (brush, prop) => battlement(brush, prop, banner(brush)),
  wall: (brush, prop) => battlement(brush, prop),
  gate(brush, prop) {
    battlement(brush, prop, (width, height, isLeft) => {
      if (!isLeft) return;
      brush.glowing(GOLD, () => brush.rect(20, height - 74, width - 40, 74, GOLD, [28, 28, 0, 0]));
      for (let x = 27; x < width - 22; x += 8) brush.rect(x, height - 72, 2.5, 72, "#6b5a3a");
      for (let y = height - 50; y < height; y += 16) brush.rect(20, y, width - 40, 2.5, "#6b5a3a");
    });
  },
  tree(brush, { size }) {
    brush.box({ size, height: 0.3, colour: STONE });
    brush.cylinder({ z: 0.45, radius: 0.36, top: 0.02, height: 1.45, colour: "#3f9a78" });
  },
  crane(brush, { size, height }, roll) {
    const [half, top] = [size / 2 - 0.2, height - 0.9];
    const legs = [
      [-half, half],
      [half, half],
      [half, -half],
    ];
    brush.box({ size, height: 0.3, colour: "#5b4a48" });
    for (const [x, y] of [[-half, -half], ...legs])
      brush.line(
        [
          [x, y, 0.3],
          [x, y, top],
        ],
        "#d98a2b",
        3,
      );
    for (let z = 0.3; z < top - 0.5; z += 1) {
      brush.line(
        legs.map(([x, y], at) => [x, y, z + (at % 2)]),
        "#a8681f",
        2,
      );
    }
    brush.box({ x: 1, z: top, width: 4.6, depth: 0.5, height: 0.35, colour: "#f0a13a" });
    brush.box({ z: top + 0.1, size: 1, height: 0.75, colour: "#f0a13a" }, (width) =>
      brush.rect(5, 5, width - 10, 8, "#bff4ff"),
    );
    brush.line(
      [
        [2.9, 0, top],
        [2.9, 0, 2.2],
      ],
      "#c9c2d9",
    );
    cargo(brush, roll, { x: 2.9, z: 1.5, width: 0.8, depth: 1.4 }, 1);
  },
  containers: (brush, { size, height }, roll) => cargo(brush, roll, { size }, height),
  barge(brush, { x, y }, roll) {
    const [along, across] = x > y ? ["y", "x"] : ["x", "y"];
    const sized = (long, short) =>
      x > y ? { width: short, depth: long } : { width: long, depth: short };
    brush.box({ z: -0.1, ...sized(4.4, 1.6), height: 0.5, colour: "#59627f" }, (width) =>
      brush.rect(0, 11, width, 5, "#a83a33"),
    );
    brush.box(
      { [along]: -1.5, [across]: 0, z: 0.4, size: 1, height: 1.2, colour: "#d8d4e4" },
      (width) => brush.rect(4, 6, width - 8, 7, GOLD),
    );
    for (const at of [-0.1, 1.3])
      cargo(brush, roll, { [along]: at, z: 0.4, ...sized(1.3, 1.1) }, 1);
  },
  buoy(brush) {
    brush.cylinder({ radius: 0.28, top: 0.08, height: 0.8, colour: "#e2574c" });
    brush.glowing(GOLD, () => brush.dot(0, 0, 0.95, 3, GOLD));
  },
  reactor(brush, { size, height }) {
    brush.cylinder({ radius: size / 2, top: 1.1, height: height - 1.6, colour: "#4a6a68" });
    brush.cylinder({ z: height - 1.6, radius: 1.1, top: 1.2, height: 0.8, colour: "#4a6a68" });
    brush.glowing(GREEN, () => brush.disc(0, 0, height - 0.8, 1, GREEN));
    for (const puff of [0, 1, 2])
      brush.dot(0.2 * puff, 0, height - 0.5 + 0.45 * puff, 24 - 4 * puff, faint(GREEN, 0.1));
  },
  shanty(brush, { size, height, sign }, roll) {
    const glow = sign === "ORCHID" ? "#e08bff" : GREEN;
    const lower = height * 0.6;
    brush.box({ size, height: lower, colour: RUST }, (width, tall, isLeft) => {
      if (isLeft) return windows(brush, roll, [GREEN, PINK, GOLD], [11, 8])(width, tall);
      brush.rect(8, 6, width - 16, 21, "#120c22", 3);
      brush.glowing(glow, () => brush.text(sign, width / 2, 17, 16, glow));
      brush.rect(width / 2 - 9, 33, 18, Math.max(0, tall - 33), faint(glow, 0.55), [4, 4, 0, 0]);
    });
    const upper = {
      x: -0.3,
      y: 0.2,
      z: lower,
      size: size * 0.66,
      height: height - lower,
      colour: "#3e5a63",
    };
    brush.box(upper, windows(brush, roll, [GREEN, GOLD], [8, 7]));
    brush.cylinder({ x: 0.9, y: -0.8, z: lower, radius: 0.16, height: 1.1, colour: "#7a6a96" });
  },
  tank(brush, { size, height }) {
    brush.cylinder({ radius: size / 2, height, colour: "#3f5f5c" });
    brush.glowing(GREEN, () => brush.disc(0, 0, height, size / 2 - 0.2, shade(GREEN, 0.75)));
  },
  van(brush, { x, y }) {
    const [width, depth] = Math.abs(x) > Math.abs(y) ? [1.7, 0.9] : [0.9, 1.7];
    brush.pool(0, 0, 1.2, CYAN, 0.45);
    brush.box({ z: 0.2, width, depth, height: 0.32, colour: "#7a6fc0" }, (wide) =>
      brush.rect(3, 3, wide - 6, 2, PINK),
    );
    brush.box({
      z: 0.52,
      width: width * 0.62,
      depth: depth * 0.62,
      height: 0.26,
      colour: "#a9e9ff",
    });
  },
  lamp(brush, { height }) {
    brush.line(
      [
        [0, 0, 0],
        [0, 0, height],
      ],
      "#6b6391",
      2.5,
    );
    brush.glowing("#ffe6b0", () => brush.dot(0, 0, height, 4, "#ffe6b0"));
  },
  sector(brush, { size, glow }) {
    brush.box({ size: size + 0.3, height: 0.14, colour: "#3a3560" });
    const screen = (width) => {
      brush.glowing(glow, () => brush.rect(3, 5, width - 6, 20, glow, 2));
      for (const row of [0, 1, 2]) brush.rect(6, 9 + 5 * row, width - 12 - 3 * row, 2, "#130f2b");
    };
    brush.neon(brush.box({ z: 0.14, size, height: 1.35, colour: "#4a4478" }, screen), glow, 1.5);
  },
  faction(brush, { glow, name }) {
    const [x, y] = [-0.55, -0.1];
    brush.box(
      { x, y, z: 0.9, width: 0.04, depth: 0.75, height: 1.1, colour: "#221b45" },
      (width, height, isLeft) => {
        if (isLeft) return;
        brush.glowing(glow, () => brush.rect(0, 0, width, height, glow, [0, 0, 10, 10]));
        brush.text(name.replace(/[^A-Z]/g, ""), width / 2, 15, 13, "#130f2b");
      },
    );
    brush.line(
      [
        [x, y + 0.4, 0],
        [x, y + 0.4, 2.1],
      ],
      "#9c92c2",
      2,
    );
  },
  trader: (brush, prop) => booth(brush, prop, prop.id),
  bar: (brush, prop) => booth(brush, prop, "noodles"),
};

const OVERHANG = { crane: 5.4, barge: 1.6 };

export function bakeProp(prop, scale) {
  const reach = (prop.size + 1 + (OVERHANG[prop.kind] ?? 0) / 2) * TILE;
  const top = (prop.height + 0.8) * TILE + reach / 2;
  const paint = (brush) => PAINTERS[prop.kind](brush, prop, dice(prop.x * 31 + prop.y * 17));
  return bake([-reach, -top, 2 * reach, top + reach / 2], scale, paint);
}
