import { racingPage } from "../racing.js";

await racingPage({
  lanes: ["reference"],
  action: "Watch",
  heading: "Pick an agent, and watch it think",
  text: "It plays a real episode on this server. Each move comes with what it saw, what it said, and what it was paid.",
});
