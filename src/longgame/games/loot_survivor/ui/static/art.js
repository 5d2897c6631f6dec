/** The dungeon's pictures: a beast for each kind of hide, what lies between fights, and the slots. */

import { svg } from "/static/js/dom.js";

const SCENES = {
  cloth: {
    body: "M60 10c-20 6-28 26-28 44L14 70l20-2-6 40 14-10 8 14 10-13 10 13 8-14 14 10-6-40 20 2-18-16c0-18-8-38-28-44z",
    dark: "M60 26c-12 4-17 16-16 28l16 12 16-12c1-12-4-24-16-28z",
    glow: "M48 44l9 4-7 4zM72 44l-9 4 7 4zM10 52a6 6 0 1 0 .1 0zM110 52a6 6 0 1 0 .1 0z",
  },
  hide: {
    body: "M22 8l24 22h28L98 8l2 38 12 22-14-2 4 18-18 4-12 22H48L36 88l-18-4 4-18-14 2 12-22z",
    dark: "M28 22l10 12-10 6zM92 22L82 34l10 6zM52 72h16l-8 9zM44 86h32l-7 16H51z",
    glow: "M34 52l20 8-14 5zM86 52l-20 8 14 5zM48 86h6l-3 10zM66 86h6l-3 10z",
  },
  metal: {
    body: "M38 30Q16 28 14 6q8 12 28 12h36q20 0 28-12-2 22-24 24l2 30 24 8 6 42H6l6-42 24-8z",
    dark: "M42 36h36v10H65v22H55V46H42zM34 76l26 10 26-10v4L60 91 34 80zM28 84h3v26h-3zM89 84h3v26h-3z",
    glow: "M45 39h10v4H45zM65 39h10v4H65z",
  },
  door: {
    body: "M18 110V54a42 42 0 0 1 84 0v56z",
    dark: "M32 110V56a28 28 0 0 1 56 0v54z",
    glow: "M60 58q14 16 7 25t-14 0q-5-7 2-14 1 5 4 5 2-8 1-16z",
  },
  grave: {
    body: "M30 102V44a30 30 0 0 1 60 0v58h14v8H16v-8z",
    dark: "M56 32h8v14h13v8H64v30h-8V54H43v-8h13z",
    glow: "",
  },
};

const SLOTS = {
  weapon: "M21 3v4L11 17l2 2-2 2-3-3-3 3-2-2 3-3-3-3 2-2 2 2L17 3z",
  chest: "M8 3q4 4 8 0l6 4-2 5-3-1v10H7V11l-3 1-2-5z",
  head: "M4 21V11a8 8 0 0 1 16 0v10h-6v-7h3v-3H7v3h3v7z",
  waist: "M1 9h6v6H1zm16 0h6v6h-6zM8 7h8v10H8zm2 2v6h4V9z",
  foot: "M6 2h8v11l7 4v4H5z",
  hand: "M7 22v-5l-4-6 2-1 3 3V4h3v6h1V2h3v8h1V4h3v12l-2 6z",
  neck: "M4 2h2q1 9 6 10 5-1 6-10h2q-1 10-6 12l2 3-4 5-4-5 2-3Q5 12 4 2z",
  ring: "M9 2h6l2 3-3 3a7 7 0 1 1-4 0L7 5zm3 8a5 5 0 1 0 .1 0z",
};

export const scene = (name) =>
  svg(
    "svg.scene-art",
    { class: name, viewBox: "0 0 120 120", "aria-hidden": "true" },
    Object.entries(SCENES[name]).map(([part, d]) => svg("path", { class: `art-${part}`, d })),
  );

export const slotIcon = (slot) =>
  svg(
    "svg.slot-icon",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: SLOTS[slot], "fill-rule": "evenodd" }),
  );
