// An XLSX file is made here, since the server's library would put a draft of it on the disk.
import { zip } from "../files.js";

const SPACES = "http://schemas.openxmlformats.org";
const LINK_KINDS = `${SPACES}/officeDocument/2006/relationships`;
const TYPE = "application/vnd.openxmlformats";

const escaped = (text) => text.replace(/[\x00-\x08\x0b-\x1f\ufffe\uffff]/g, " ").replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const links = (kind, target) =>
  `<Relationships xmlns="${SPACES}/package/2006/relationships"><Relationship Id="r1" Type="${LINK_KINDS}/${kind}" Target="${target}"/></Relationships>`;

/** Write one cell. Text is marked as text, so that =1+1 is never run. */
function cell(value) {
  if (value === null || value === "") return "<c/>";
  return typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="inlineStr"><is><t xml:space="preserve">${escaped(value)}</t></is></c>`;
}

export function workbook(rows) {
  const cells = rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
  const parts = {
    "[Content_Types].xml":
      `<Types xmlns="${SPACES}/package/2006/content-types"><Default Extension="rels" ContentType="${TYPE}-package.relationships+xml"/>` +
      `<Override PartName="/xl/workbook.xml" ContentType="${TYPE}-officedocument.spreadsheetml.sheet.main+xml"/>` +
      `<Override PartName="/xl/sheet.xml" ContentType="${TYPE}-officedocument.spreadsheetml.worksheet+xml"/></Types>`,
    "_rels/.rels": links("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": links("worksheet", "sheet.xml"),
    "xl/workbook.xml": `<workbook xmlns="${SPACES}/spreadsheetml/2006/main" xmlns:r="${LINK_KINDS}"><sheets><sheet name="Scores" sheetId="1" r:id="r1"/></sheets></workbook>`,
    "xl/sheet.xml": `<worksheet xmlns="${SPACES}/spreadsheetml/2006/main"><sheetData>${cells}</sheetData></worksheet>`,
  };
  const encoded = (xml) => new TextEncoder().encode(`<?xml version="1.0" encoding="UTF-8"?>${xml}`);
  return zip(Object.entries(parts).map(([path, xml]) => [path, encoded(xml)]));
}
