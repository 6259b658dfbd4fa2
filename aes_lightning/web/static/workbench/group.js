// A group of like answers, from which the teacher takes out those that do not belong.
import { byId } from "../common.js";

const boxes = () => [...document.querySelectorAll("[data-versions]")];

/** Give the version of each answer that is still in the group, by its id. */
export const ticked = () => Object.assign({}, ...boxes().filter((box) => box.checked).map((box) => JSON.parse(box.dataset.versions)));

export function setUpGroup(count, signal) {
  let at = -1;
  const list = byId("essay");
  list.addEventListener("focusin", ({ target }) => (at = boxes().indexOf(target)));
  list.addEventListener("change", () => {
    const answers = Object.keys(ticked()).length;
    count.textContent = `${answers.toLocaleString("en")} ${answers === 1 ? "answer" : "answers"}`;
  });
  const move = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.altKey || event.target.matches("textarea, [type=text]")) return;
    event.preventDefault();
    boxes()[Math.min(Math.max(at + step, 0), boxes().length - 1)].focus();
  };
  document.addEventListener("keydown", move, { signal });
}
