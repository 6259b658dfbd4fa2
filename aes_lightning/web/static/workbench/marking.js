// The form in which the teacher grades an essay, by keyboard or by pointer.
import { byId, make, post } from "../common.js";
import { drafts, showError, submit } from "./forms.js";
import { ticked } from "./group.js";
import { turnTo } from "./live.js";

// The buttons wait this long, so that a double press does not grade the next essay too.
const SETTLING_MS = 500;
// After the shorter pause a key may start another grade, and after the longer it must.
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [700, 2500];
const LINE_PIXELS = 40;
const isTyping = (element) => element.matches("textarea, input:not([type=radio], [type=checkbox])");
const onKey = (signal, listener) => document.addEventListener("keydown", listener, { signal });
const keyOf = (text) => text.toLowerCase().replace(",", ".").replaceAll(" ", "");

export function setUpMarking(form, signal) {
  const { address, place, then } = form.dataset;
  const traits = [...form.querySelectorAll("[data-trait]")];
  const buttons = [...form.querySelectorAll("button")];
  const fieldOf = (trait) => trait.querySelector("input:checked, input[type=text]");
  const marked = () => ({
    grade: Object.fromEntries(traits.map((trait) => [trait.dataset.trait, fieldOf(trait)?.value ?? ""])),
    comment: form.elements.comment.value,
  });
  // These parts of the page may have been brought up to date since it was opened.
  const shown = () => ({
    seen: byId("reasons")?.dataset.seen.split(" ").filter(Boolean),
    scorers: JSON.parse(byId("scored")?.dataset.scorers ?? "{}"),
    answers: ticked(),
  });
  // A draft keeps the version that it was made on, so it cannot pass over a change that it never saw.
  let version = Number(form.dataset.version);
  const draft = drafts.get(address);
  if (draft) {
    version = draft.version;
    form.elements.comment.value = draft.comment;
    for (const trait of traits) {
      const value = draft.grade[trait.dataset.trait] ?? "";
      for (const input of trait.querySelectorAll("input")) {
        if (input.type === "radio") input.checked = input.value === value;
        else input.value = value;
      }
    }
    form.querySelector(".actions").before(make("p", "note", "What you see here is not saved yet."));
  }

  /** Show the words of each chosen level, or of the one under the pointer, and the total. */
  function describe(pointed) {
    for (const trait of traits) {
      const level = trait.querySelector(".level");
      if (level) level.title = level.textContent = (trait.contains(pointed) && pointed.dataset.level) || fieldOf(trait)?.dataset.level || "";
    }
    if (!byId("total")) return;
    const scoreOf = (field) => parseFloat(field?.dataset.score ?? field?.value.replace(",", "."));
    const summed = traits.filter((trait) => Number(trait.dataset.weight));
    const total = summed.reduce((sum, trait) => sum + trait.dataset.weight * scoreOf(fieldOf(trait)), 0);
    const isUntouched = summed.every((trait) => !fieldOf(trait)?.value);
    byId("total").value = isUntouched ? byId("total").dataset.saved : Number.isNaN(total) ? "–" : Number(total.toFixed(6));
  }
  describe(null);
  form.addEventListener("pointerover", ({ target }) => describe(target));
  form.addEventListener("pointerleave", () => describe(null));

  const enable = () => buttons.forEach((button) => (button.disabled = false));
  setTimeout(enable, SETTLING_MS);
  form.addEventListener("input", () => {
    enable();
    describe(null);
    drafts.set(address, { version, ...marked() });
  });

  const save = (action, onVersion) =>
    submit(
      form,
      async () => {
        const { after } = await post(`${address}/mark`, { version: onVersion, place, action, ...marked(), ...shown() });
        drafts.drop(address);
        return after ? `${then}?after=${after}` : then;
      },
      {
        offer: (error) => (Number.isInteger(error.version) ? eitherWay(() => save(action, error.version)) : null),
        open: (next) => turnTo(next).catch(() => location.assign(next)),
      },
    );
  form.addEventListener("submit", (event) => save(event.submitter?.value ?? "grade", version));

  function eitherWay(replace) {
    const [keep, mine] = [make("button", "", "Keep that"), make("button", "", "Replace it with mine")];
    keep.type = mine.type = "button";
    keep.onclick = () => {
      drafts.drop(address);
      location.assign(then);
    };
    mine.onclick = replace;
    return make("div", "actions", keep, mine);
  }

  let typed = { text: "", at: 0, trait: null };
  function type(key) {
    const trait = document.activeElement.closest("[data-trait]") ?? traits[0];
    const radios = [...trait.querySelectorAll("input[type=radio]")];
    if (!radios.length) {
      // The key then goes into the field.
      fieldOf(trait).focus();
      fieldOf(trait).select();
      return false;
    }
    const starting = (text) => radios.find((input) => keyOf(input.value) === text) ?? radios.find((input) => keyOf(input.value).startsWith(text));
    const pause = typed.trait === trait ? Date.now() - typed.at : Infinity;
    const longer = typed.text + keyOf(key);
    // On a scale of whole points, a quick 3.5 must not end as 5.
    const goesOn = starting(longer) ? pause < LONGEST_PAUSE_MS : pause < SHORTEST_PAUSE_MS && keyOf(key) !== typed.text;
    typed = { text: goesOn ? longer : keyOf(key), at: Date.now(), trait };
    const radio = starting(typed.text);
    showError(form, ...(radio ? [] : [`“${typed.text}” is not on the scale of ${trait.dataset.trait}.`]));
    for (const input of radios) input.checked = input === radio;
    radio?.focus();
    form.dispatchEvent(new Event("input"));
    return true;
  }

  onKey(signal, (event) => {
    const { key, target } = event;
    const withControl = event.ctrlKey || event.metaKey;
    if (event.isComposing || event.altKey || target.closest("#whose, #margin")) return;
    // On a radio button the browser would move to the next grade.
    if (key.startsWith("Arrow") && !event.defaultPrevented && target.matches("#marking [type=radio]")) {
      event.preventDefault();
      scrollBy(0, { ArrowDown: LINE_PIXELS, ArrowUp: -LINE_PIXELS }[key] ?? 0);
    }
    if (key === "Enter" && (withControl || !target.matches("textarea, a, button, summary"))) {
      event.preventDefault();
      if (!event.repeat) buttons[0].click();
    } else if (["Backspace", "Delete"].includes(key) && target.matches("#marking [type=radio]")) {
      target.closest("[data-trait]").querySelector(".none input")?.click();
    } else if (key.length === 1 && key !== " " && !withControl && !isTyping(target) && type(key)) {
      event.preventDefault();
    }
  });
  // The keys that scroll then move the essay.
  byId("essay").focus({ preventScroll: true });
}

export function setUpUndo(form, signal) {
  const { address, then } = form.dataset;
  const version = Number(form.dataset.version);
  form.addEventListener("submit", () =>
    submit(form, async () => {
      const { before } = await post(`${address}/undo`, { version });
      // What was undone is left in the form, to be mended or saved again.
      if (form.dataset.marked) drafts.set(address, { version: version + 1, ...JSON.parse(form.dataset.marked) });
      return before ? `${then}?after=${before}` : then;
    }),
  );
  onKey(signal, (event) => {
    if (event.key.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || event.shiftKey || isTyping(event.target)) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  });
}
