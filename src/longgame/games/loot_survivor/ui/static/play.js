import { game } from "/static/js/game.js";
import { playingPage } from "/static/js/playing.js";
import { createBoard } from "./board.js";

await playingPage({
  heading: "Nobody gets out alive",
  text: `Your score is the XP that you die with. Buy armour early, flee when the risk is above ${game.facts.safe_risk}, and ask the champion what it would do.`,
  createTable(seat) {
    const board = createBoard({ onmove: (move) => seat.move(move) });
    return { ...board, show: () => board.show({ lane: seat.lane, index: seat.lane.last }) };
  },
});
