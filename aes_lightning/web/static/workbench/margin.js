// Selecting an essay's words, by pointer or by keyboard, and writing in its margin.
import { byId, make, post } from "../common.js";
import { showError, submit } from "./forms.js";
import { refresh } from "./live.js";

const LONGEST_QUOTE = 70;
// The essay is a live region, so its elements are looked up afresh each time.
const stretchesIn = (element) => [...element.querySelectorAll("[data-span]")];

/** Give the place in the essay's prose, counted as the server counts, and the words of a range. */
function placeOf(range) {
  const pieces = stretchesIn(byId("essay"))
    .filter((stretch) => range.intersectsNode(stretch.firstChild))
    .map((stretch) => {
      const node = stretch.firstChild;
      const [first, last] = stretch.dataset.span.split(" ").map(Number);
      const from = node === range.startContainer ? range.startOffset : 0;
      const to = node === range.endContainer ? range.endOffset : node.length;
      // A hidden name is not as long as its stand-in.
      const at = (offset) => (offset === node.length ? last : Math.min(first + [...node.data.slice(0, offset)].length, last));
      return { start: at(from), end: at(to), words: node.data.slice(from, to) };
    })
    .filter(({ words }) => words);
  const words = pieces.map((piece) => piece.words).join("").trim();
  return words ? { start: pieces[0].start, end: pieces.at(-1).end, words } : null;
}

/** List the essay's words or sentences, as ranges. */
function unitsOf(granularity) {
  const segmenter = new Intl.Segmenter(undefined, { granularity });
  return [...byId("essay").children].flatMap((paragraph) => {
    const nodes = stretchesIn(paragraph).map((stretch) => stretch.firstChild);
    const point = (offset, isEnd) => {
      for (const node of nodes) {
        if (offset < node.length + isEnd) return [node, offset];
        offset -= node.length;
      }
    };
    return [...segmenter.segment(nodes.map((node) => node.data).join(""))]
      .filter(({ isWordLike, segment }) => isWordLike ?? segment.trim())
      .map(({ index, segment }) => {
        const range = new Range();
        range.setStart(...point(index, false));
        range.setEnd(...point(index + segment.trimEnd().length, true));
        return range;
      });
  });
}

const selected = () => (getSelection().rangeCount && placeOf(getSelection().getRangeAt(0)) ? getSelection().getRangeAt(0) : null);

/** Select the next or the last word or sentence, from the selection, or else from `last` or the top of the screen. */
function move(granularity, isForward, isExtending, last) {
  const units = unitsOf(granularity);
  const now = selected();
  let unit;
  if (now && isForward) unit = units.find((one) => one.compareBoundaryPoints(Range.END_TO_END, now) > 0);
  else if (now && isExtending) unit = units.findLast((one) => one.compareBoundaryPoints(Range.END_TO_END, now) < 0);
  else if (now) unit = units.findLast((one) => one.compareBoundaryPoints(Range.START_TO_START, now) < 0);
  else if (last === null) unit = units.find((one) => one.getBoundingClientRect().top >= 0);
  else unit = units.find((one) => placeOf(one).end > last) ?? units.at(-1);
  if (!unit) return;
  const box = unit.getBoundingClientRect();
  // The form lies over the foot of the screen.
  if (box.top < 0 || box.bottom > innerHeight * 0.7) scrollBy(0, box.top - innerHeight / 3);
  if (now && isExtending) {
    if (unit.compareBoundaryPoints(Range.START_TO_START, now) < 0) unit.setEnd(now.endContainer, now.endOffset);
    else unit.setStart(now.startContainer, now.startOffset);
  }
  getSelection().removeAllRanges();
  getSelection().addRange(unit);
}

export function setUpMargin(form, signal) {
  const { text, is_for_bank: isForBank } = form.elements;
  const on = (name, listener) => document.addEventListener(name, listener, { signal });
  // Either the place of a new comment, or the data of the note that is being changed.
  let subject = null;
  let lastEnd = null;

  function open(chosen, ...title) {
    subject = chosen;
    byId("margin-title").replaceChildren(...title);
    byId("for-bank").hidden = Boolean(chosen.kind);
    byId("drop-kind").hidden = !chosen.kind;
    form.hidden = false;
  }

  function close() {
    lastEnd = subject?.end ?? lastEnd;
    subject = null;
    text.value = "";
    isForBank.checked = false;
    form.hidden = true;
    showError(form);
    getSelection().removeAllRanges();
    byId("essay").focus({ preventScroll: true });
  }

  const send = (address, body) =>
    submit(form, async () => {
      await post(address, body);
      close();
    });

  const isUnsaved = () => subject && text.value !== (subject.text ?? "");

  /** Stop whatever would lose a note that is half written. */
  function holdsBack(event) {
    if (!isUnsaved()) return false;
    event.preventDefault();
    event.stopImmediatePropagation();
    showError(form, "Save or cancel this note first.");
    text.focus();
    return true;
  }

  function follow() {
    const place = selected() && placeOf(selected());
    if (!place || form.contains(document.activeElement) || (subject?.edit && isUnsaved())) return;
    if (subject?.edit) text.value = "";
    open(place, "Comment on ", make("q", "", place.words.length > LONGEST_QUOTE ? `${place.words.slice(0, LONGEST_QUOTE)}…` : place.words));
  }
  on("selectionchange", follow);
  // A click elsewhere lets go of the words, unless something has been written about them.
  on("click", ({ target }) => {
    if (subject?.edit || text.value || selected() || form.contains(target)) return;
    subject = null;
    form.hidden = true;
  });

  on("click", (event) => {
    const { target, detail } = event;
    if (target.closest("[data-edit], a[href]:not([target])") && holdsBack(event)) return;
    const { edit, drop, title } = target.dataset;
    if (edit) {
      open({ ...target.dataset }, target.dataset.kind ? `${title}: the words to put in its place` : "Change the comment");
      text.value = target.dataset.text;
      text.focus();
    } else if (drop && detail < 2) {
      // By keyboard, the next note's first button takes the focus. A second press then drops nothing.
      const buttons = [...document.querySelectorAll("[data-drop]")];
      const next = detail === 0 && buttons[buttons.indexOf(target) + 1]?.previousElementSibling;
      (next || byId("essay")).focus({ preventScroll: true });
      post(drop, {}).then(refresh, (error) => showError(byId("margin-help"), error.message));
    }
  });
  byId("drop-kind").onclick = () => send(subject.kind, { shown: false });
  form.addEventListener("reset", close);
  form.addEventListener("submit", () => {
    const wording = { text: text.value, is_for_bank: isForBank.checked };
    send(subject.edit ?? form.dataset.address, { ...wording, start: subject.start, end: subject.end });
  });

  on("keydown", (event) => {
    const { key, target } = event;
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (event.isComposing) return;
    if (key === "Escape") return close();
    if (target.closest("textarea, input:not([type=radio]), select, #margin")) return;
    if (isPlain && !target.closest("#marking") && ["ArrowLeft", "ArrowRight", "<", ">"].includes(key)) {
      const isArrow = key.startsWith("Arrow");
      const isForward = key === ">" || key === (byId("essay").querySelector("p")?.dir === "rtl" ? "ArrowLeft" : "ArrowRight");
      byId("essay").focus({ preventScroll: true });
      move(isArrow ? "word" : "sentence", isForward, isArrow && event.shiftKey, lastEnd);
      follow();
      event.preventDefault();
    } else if (subject && !target.closest("a, button, summary, #marking") && (key === "Enter" || (isPlain && key.length === 1))) {
      // A letter then goes into the field.
      text.focus();
      if (key === "Enter") event.preventDefault();
    } else return;
    event.stopImmediatePropagation();
  });

  byId("marking")?.addEventListener("submit", holdsBack, { signal });
}
