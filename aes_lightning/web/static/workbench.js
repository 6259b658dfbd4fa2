// The server writes the pages. These keep them up to date, and send what the teacher does.
import { byId } from "./common.js";
import "./workbench/forms.js";
import { setUpGroup } from "./workbench/group.js";
import { watch } from "./workbench/live.js";
import { setUpMargin } from "./workbench/margin.js";
import { setUpMarking, setUpUndo } from "./workbench/marking.js";
import { setUpQuizzes } from "./workbench/quiz.js";
import { setUpSetup } from "./workbench/setup.js";
import { linkToTable, setUpTable } from "./workbench/table.js";
import { setUpDrop } from "./workbench/uploads.js";

// The margin and a group come first, since they take some of the keys.
const parts = { margin: setUpMargin, ticked: setUpGroup, marking: setUpMarking, undo: setUpUndo, setup: setUpSetup, search: setUpTable, drop: setUpDrop, pending: setUpQuizzes };
let shown = new AbortController();

/** Set up the page's parts. Each gets a signal, for the listeners that must end when the page turns. */
function setUpParts() {
  shown.abort();
  shown = new AbortController();
  for (const [id, setUp] of Object.entries(parts)) if (byId(id)) setUp(byId(id), shown.signal);
  document.querySelectorAll("[data-table]").forEach(linkToTable);
}

document.addEventListener("turned", () => {
  byId("main").focus({ preventScroll: true });
  setUpParts();
});
setUpParts();
watch();
