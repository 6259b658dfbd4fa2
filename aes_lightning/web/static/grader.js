import { byId, direction, make, post } from "./common.js";
import { packed, withPaths } from "./files.js";
import { explanationOf, ofFile, oneEssay, useScorer } from "./grader/results.js";

const WAITING = "The score will appear here.";
const LISTS = { sheet: "Sheet", text: "Essay column", id: "Id column", prompt: "Prompt column" };
const chooser = byId("prompt");
let about = JSON.parse(document.querySelector("main").dataset.about);
// Only the latest request goes on, so a slow answer cannot stand beside another essay.
let latest = new AbortController();
/** The file's `name` and `content`, its `outline`, and the `picks` from that. */
let upload = null;
let showsFile = false;

function show(status, parts = [], error = null) {
  for (const link of byId("result").querySelectorAll("a[download]")) URL.revokeObjectURL(link.href);
  byId("status").textContent = status;
  byId("result").replaceChildren(...parts.filter((part) => part !== null));
  byId("error").replaceChildren(...(error === null ? [] : [make("p", "notice bad", error)]));
}

function clear(status) {
  latest.abort();
  latest = new AbortController();
  show(status);
  return latest.signal;
}

/** Show what `ask` gives. Unless the reader is at a list, the answer is brought into view. */
async function answer(ask, { takesFocus = true } = {}) {
  const signal = clear("Scoring…");
  const [parts, error] = await ask(signal).then(
    (shown) => [shown, null],
    (failure) => [[], failure.message.replace(/^essays\[0\]/, "The essay")],
  );
  if (signal.aborted) return;
  show("", parts, error);
  if (!takesFocus) return;
  // Focus alone would show the middle of an answer that is taller than the screen.
  byId("answer").focus({ preventScroll: true });
  const { top } = byId("answer").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("answer").scrollIntoView();
}

/** Fetch the scorer's description, since the grader may have been restarted with another. */
async function refreshScorer(signal) {
  const response = await fetch("about", { signal }).catch(() => null);
  if (!response?.ok) throw new Error("There was no answer. Check that the grader is running.");
  const earlier = JSON.stringify(about.prompts);
  useScorer((about = await response.json()));
  if (JSON.stringify(about.prompts) === earlier) return;
  chooser.replaceChildren(chooser.options[0], ...about.prompts.map((prompt) => new Option(prompt, prompt)));
  byId("prompts").hidden = !about.prompts.length;
  if (upload?.outline) showLists();
}

/** Make the button that explains a score. `again` gives the essay's result with its explanation. */
function explainer(result, prompt, again, signal) {
  if (result.score === null) return null;
  const button = make("button", "", "Why this score?");
  const place = make("div", "why", button);
  place.tabIndex = -1;
  button.onclick = async () => {
    button.disabled = true;
    try {
      place.replaceChildren(...explanationOf((await again()).scores[0].explanation, prompt));
    } catch (error) {
      if (!signal.aborted) place.replaceChildren(make("p", "notice bad", error.message));
    }
    place.focus();
  };
  return place;
}

byId("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  showsFile = false;
  answer(async (signal) => {
    await refreshScorer(signal);
    if (about.prompts.length && !chooser.value) throw new Error("Choose the prompt.");
    const prompt = chooser.value || null;
    const essays = [{ id: "1", text: byId("essay").value, prompt }];
    const [result] = (await post("score", { essays }, signal)).scores;
    return [...oneEssay(result, prompt), explainer(result, prompt, () => post("score", { essays, explain: true }, signal), signal)];
  });
});

async function readOutline(file, sheet, signal) {
  const outline = await post(`outline?${new URLSearchParams({ name: file.name, sheet })}`, file.content, signal);
  file.outline = outline;
  file.picks = { sheet: outline.sheet ?? "", text: outline.text ?? "", id: outline.id ?? "", prompt: outline.prompt ?? "" };
}

async function scoreFile(signal) {
  const { name, content, outline, picks } = upload;
  await refreshScorer(signal);
  const columns = Object.keys(outline.columns);
  if (outline.sheets.length && !picks.sheet) throw new Error("Pick the sheet that holds the essays.");
  if (columns.length && !picks.text) throw new Error("Pick the column that holds the essays.");
  const prompt = about.prompts.length ? picks.prompt : "";
  // A quiz's export names its own questions.
  if (about.prompts.length && !prompt && !chooser.value && !about.isQuiz) throw new Error(`Choose the prompt${columns.length ? ", or pick the prompt column" : ""}.`);
  const query = new URLSearchParams({ ...picks, name, prompt, prompt_name: chooser.value, names: true });
  const scored = await post(`score-file?${query}`, content, signal);
  const source = { name, sheet: outline.sheets.length > 1 && picks.sheet, hasIds: !columns.length || picks.id };
  const again = () => post(`score-file?${query}&explain=true`, content, signal);
  return [...ofFile(scored, source), scored.scores.length === 1 ? explainer(scored.scores[0], scored.prompts[0], again, signal) : null];
}

function list(role, names, nothing) {
  const short = (name) => (name.length > 70 ? `${name.slice(0, 69)}…` : name);
  const select = make("select", "", new Option(nothing, ""), ...names.map((name) => new Option(short(name), name)));
  select.id = `pick-${role}`;
  select.value = upload.picks[role];
  select.onchange = () => {
    const file = upload;
    showsFile = true;
    answer(
      async (signal) => {
        file.picks[role] = select.value;
        if (role === "sheet") {
          file.outline.columns = {};
          await readOutline(file, select.value, signal).finally(() => file === upload && showLists());
        } else showLists();
        return scoreFile(signal);
      },
      { takesFocus: false },
    );
  };
  const label = make("label", "", LISTS[role]);
  label.htmlFor = select.id;
  return make("div", "", label, select);
}

function showLists() {
  const { outline, picks } = upload;
  const columns = Object.entries(outline.columns);
  const names = columns.map(([name]) => name);
  const focused = document.activeElement.id;
  const lists = [
    outline.sheets.length > 1 ? list("sheet", outline.sheets, "Pick a sheet") : null,
    names.length ? list("text", names, "Pick a column") : null,
    names.length ? list("id", names, outline.id ? "The usual one" : "None") : null,
    names.length && about.prompts.length ? list("prompt", names, "None") : null,
  ];
  const row = (tag, cellOf) =>
    make("tr", "", ...columns.map(([name, cells]) => make(tag, `${Object.values(picks).includes(name) ? "used" : ""} ${cells[0].length > 30 ? "long" : ""}`, cellOf(name, cells))));
  const rows = (columns[0]?.[1] ?? []).map((_, index) => row("td", (name, cells) => cells[index]));
  const sample = make("div", "scroll", make("table", "sample", make("thead", "", row("th", (name) => name.slice(0, 50))), make("tbody", "", ...rows)));
  sample.tabIndex = 0;
  byId("columns").replaceChildren(make("div", "fields", ...lists), ...(names.length ? [sample] : []));
  if (focused.startsWith("pick-")) byId(focused)?.focus();
}

// A file is scored as it is chosen. A browser cannot read one again that has changed since.
byId("file").addEventListener("change", ({ target }) => {
  const chosen = withPaths(target.files);
  target.value = "";
  if (!chosen.length) return;
  [upload, showsFile] = [null, true];
  byId("columns").replaceChildren();
  byId("chosen").textContent = chosen.length > 1 ? `${chosen.length} files` : chosen[0].path;
  answer(async (signal) => {
    const file = await packed(chosen, about.mostMegabytes);
    await readOutline(file, "", signal);
    upload = file;
    showLists();
    return scoreFile(signal);
  });
});

// A score must not stay beside an essay or a prompt that it is not of.
byId("essay").addEventListener("input", ({ target }) => {
  target.dir = direction(target.value);
  if (!showsFile) clear(WAITING);
});
chooser.addEventListener("input", () => {
  if (!showsFile || !upload) return clear(WAITING);
  answer(scoreFile, { takesFocus: false });
});
