import { playingPage } from "../playing.js";

await playingPage({
  heading: "The seat is yours",
  text: "You see what an agent would see, and are paid as it would be. A reload takes the game up where you left it.",
});
