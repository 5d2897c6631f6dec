/** The game's own board, or the plain one: `createBoard()`, and its `pace` in ms a move. */

import { game } from "./game.js";

export const { createBoard, pace = 900 } = await import(game.board ?? "./plain.js");
