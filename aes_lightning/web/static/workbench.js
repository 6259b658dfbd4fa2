// The server writes the pages. These keep them up to date, and send what the teacher does.
import { byId } from "./common.js";
import "./workbench/forms.js";
import { watch } from "./workbench/live.js";
import { setUpMarking, setUpUndo } from "./workbench/marking.js";
import { setUpSetup } from "./workbench/setup.js";
import { linkToTable, setUpTable } from "./workbench/table.js";
import { setUpDrop } from "./workbench/uploads.js";

const parts = { marking: setUpMarking, undo: setUpUndo, setup: setUpSetup, search: setUpTable, drop: setUpDrop };
for (const [id, setUp] of Object.entries(parts)) if (byId(id)) setUp(byId(id));
document.querySelectorAll("[data-table]").forEach(linkToTable);
watch();
