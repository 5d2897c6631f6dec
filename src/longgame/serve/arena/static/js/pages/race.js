import { game } from "../game.js";
import { racingPage } from "../racing.js";

const LANES = 4;

await racingPage({
  lanes: Array.from({ length: LANES }, (_, lane) => game.racers[lane]),
  action: "Start the race",
  heading: "One seed, and the same luck for all",
  text: "Each agent makes one move a round. A bar is hatched while it can still change, and turns solid when its episode ends.",
});
