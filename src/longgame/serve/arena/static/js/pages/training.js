import { trainingFigures } from "../training.js";

await trainingFigures(document.getElementById("app"));
