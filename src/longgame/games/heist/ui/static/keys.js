/** The keys that steer Vex. They work while the focus is on the city, or nowhere. */

const DIRECTIONS = {
  KeyW: [0, -1],
  ArrowUp: [0, -1],
  KeyS: [0, 1],
  ArrowDown: [0, 1],
  KeyA: [-1, 0],
  ArrowLeft: [-1, 0],
  KeyD: [1, 0],
  ArrowRight: [1, 0],
};

/** `commands` are by key code. It returns a function that lets go of every key. */
export function listenForKeys(stage, { isActive, steer, commands }) {
  const held = new Set();
  const tell = () => {
    const directions = [...held].map((code) => DIRECTIONS[code]);
    steer(
      ...[0, 1].map((axis) => Math.sign(directions.reduce((total, each) => total + each[axis], 0))),
    );
  };
  const release = () => {
    held.clear();
    tell();
  };

  addEventListener("keydown", (event) => {
    const { target, code } = event;
    const isOurs =
      target === document.body || (stage.contains(target) && !target.closest("dialog, form"));
    if (!isOurs || !isActive() || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(code in DIRECTIONS || code in commands)) return;
    event.preventDefault();
    if (code in DIRECTIONS) {
      held.add(code);
      tell();
    } else if (!event.repeat) commands[code]();
  });
  addEventListener("keyup", ({ code }) => held.delete(code) && tell());
  addEventListener("blur", release);
  return release;
}
