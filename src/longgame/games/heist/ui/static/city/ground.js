/** The slab that the city stands on: roads, the market, the harbour, and each district's floor. */

import { bake, dice, faint, shade, TILE } from "./iso.js";
import { DISTRICTS, EDGE, PLAZA, PROPS, QUAY, ROAD } from "./map.js";

const THICKNESS = 1.1;
const PINK = "#ff7ad0";

/** Each is drawn as if it lay in the quarter where `x` and `y` are positive. */
const FLOORS = {
  data_spire(brush, at, glow, roll) {
    for (let trace = 0; trace < 34; trace++) {
      const [x, y] = [2.5 + Math.floor(roll() * 16) / 2, 2.5 + Math.floor(roll() * 16) / 2];
      const run = 1 + Math.floor(roll() * 3);
      const points =
        trace % 2
          ? [
              [x, y],
              [x + run, y],
              [x + run + 0.5, y + 0.5],
            ]
          : [
              [x, y],
              [x, y + run],
              [x + 0.5, y + run + 0.5],
            ];
      brush.line(
        points.map((point) => at(...point)),
        faint(glow, 0.3),
        1.5,
      );
      brush.disc(...at(x, y), 0, 0.08, faint(glow, 0.7));
    }
  },
  citadel_gate(brush, at, glow) {
    const strip = (inset) => [
      at(5.9 + inset, ROAD),
      at(8.3 - inset, ROAD),
      at(8.3 - inset, 10.5),
      at(5.9 + inset, 10.5),
    ];
    brush.fill(strip(0), faint(glow, 0.5));
    brush.fill(strip(0.12), "#27357c");
  },
  docklands(brush, at, glow, roll) {
    for (let y = ROAD; y < QUAY; y += 0.5) brush.line([at(ROAD, y), at(QUAY, y)], "#0003");
    brush.fill(
      [
        at(QUAY, ROAD),
        at(EDGE, ROAD),
        at(EDGE, EDGE),
        at(ROAD, EDGE),
        at(ROAD, QUAY),
        at(QUAY, QUAY),
      ],
      "#0c3556",
    );
    for (let wave = 0; wave < 110; wave++) {
      const [far, side] = [QUAY + 0.7 + roll() * 2.3, 2.2 + roll() * 11.2];
      const [x, y] = wave % 2 ? [far, side] : [side, far];
      brush.line(
        [at(x - 0.2, y + 0.2), at(x + 0.2, y - 0.2)],
        faint(wave % 5 ? "#4de1ff" : glow, 0.3),
        1.5,
      );
    }
    const quay = [at(QUAY, ROAD), at(QUAY, QUAY), at(ROAD, QUAY)];
    brush.line(quay, "#1a1214", 8);
    brush.context.save();
    brush.context.setLineDash([9, 14]);
    brush.line(quay, "#ffc247", 4);
    brush.context.restore();
  },
  undergrid(brush, at, glow, roll) {
    for (const [x, y] of [
      [3, 6],
      [5.5, 3],
      [5.5, 8.8],
      [8.8, 8.2],
      [2.6, 9],
    ]) {
      const corners = [at(x, y), at(x + 1.3, y), at(x + 1.3, y + 1.3), at(x, y + 1.3)];
      brush.glowing(glow, () => brush.fill(corners, shade(glow, 0.6)));
      for (let bar = 0; bar < 1.31; bar += 0.216)
        brush.line([at(x + bar, y), at(x + bar, y + 1.3)], "#0b1a1a", 3.5);
    }
    for (let puddle = 0; puddle < 12; puddle++) {
      brush.disc(
        ...at(3 + roll() * 8, 3 + roll() * 8),
        0,
        0.2 + roll() * 0.4,
        faint(puddle % 2 ? glow : "#d9a0ff", 0.1),
      );
    }
    for (const [y, colour] of [
      [10.5, "#3c6b5c"],
      [10.8, "#6a4690"],
    ])
      brush.line([at(ROAD + 0.3, y), at(10, y)], colour, 5);
  },
};

function district(brush, id, { x: east, y: south, glow, floor }) {
  const at = (x, y) => [x * east, y * south];
  const roll = dice(3 + east + 2 * south + 9);
  for (let x = ROAD; x < EDGE; x += 1.25) {
    for (let y = ROAD; y < EDGE; y += 1.25) {
      const light =
        id === "citadel_gate" ? 0.9 + 0.2 * (Math.round((x + y) / 1.25) % 2) : 0.92 + 0.16 * roll();
      brush.fill(
        [at(x, y), at(x + 1.25, y), at(x + 1.25, y + 1.25), at(x, y + 1.25)],
        shade(floor, light),
      );
    }
  }
  FLOORS[id](brush, at, glow, roll);
  brush.neon([at(EDGE, ROAD), at(ROAD, ROAD), at(ROAD, EDGE)], faint(glow, 0.75), 1.5);
}

function roadsAndMarket(brush) {
  for (let far = 7.4; far < EDGE - 0.5; far += 1.4) {
    for (const side of [-1, 1]) {
      brush.line(
        [
          [side * far, 0],
          [side * (far + 0.6), 0],
        ],
        "#ffffff38",
        2,
      );
      brush.line(
        [
          [0, side * far],
          [0, side * (far + 0.6)],
        ],
        "#ffffff38",
        2,
      );
    }
  }
  for (let stripe = -1.15; stripe < 1.1; stripe += 0.5) {
    for (const far of [-6.4, 5.5]) {
      brush.tile(far, stripe, 0.9, 0.28, "#ffffff26");
      brush.tile(stripe, far, 0.28, 0.9, "#ffffff26");
    }
  }
  brush.disc(0, 0, 0, PLAZA, "#33224f");
  for (let spoke = 0; spoke < 24; spoke++) {
    const [x, y] = [Math.cos((spoke * Math.PI) / 12), Math.sin((spoke * Math.PI) / 12)];
    brush.line(
      [
        [1.6 * x, 1.6 * y],
        [PLAZA * x, PLAZA * y],
      ],
      "#ffffff0d",
    );
  }
  for (const radius of [2.6, 3.7]) brush.disc(0, 0, 0, radius, "#ffffff0d", 1);
  brush.pool(0, 0, 3.5, PINK, 0.2);
  brush.glowing(PINK, () => {
    brush.disc(0, 0, 0, PLAZA, PINK, 2);
    brush.disc(0, 0, 0, 1.5, faint(PINK, 0.5), 1.5);
  });
}

export function bakeGround(scale) {
  const [wide, deep] = [2 * EDGE * TILE + 20, EDGE * TILE + 20];
  return bake([-wide, -deep, 2 * wide, 2 * deep + THICKNESS * TILE], scale, (brush) => {
    brush.box({ z: -THICKNESS, size: 2 * EDGE, height: THICKNESS, colour: "#1c1838" }, (width) => {
      for (let x = 14; x < width; x += 32) brush.rect(x, 15, 9, 3, faint(PINK, 0.4));
    });
    for (const [id, each] of Object.entries(DISTRICTS)) district(brush, id, each);
    roadsAndMarket(brush);
    for (const { kind, x, y, size, glow } of PROPS) {
      if (glow) brush.pool(x, y, 2.4, glow, 0.3);
      if (kind === "lamp") brush.pool(x, y, 1.9, "#ffe6b0", 0.2);
      else if (kind === "sector") brush.glowing(glow, () => brush.disc(x, y, 0, 1.35, glow, 2));
      else if (size > 0.7)
        brush.tile(x - size / 2, y - size / 2, size + 0.3, size + 0.2, "#0000003d");
    }
  });
}
