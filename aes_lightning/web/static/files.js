// Documents that are chosen together go as one ZIP, and so are read as a folder of them would be.

const ALONE = /\.(zip|csv|tsv|xlsx|xlsm|xls|ods|jsonl|ndjson|json)$/i;
const LITTER = /(^|\/)(\.|~\$|Thumbs\.db$|desktop\.ini$)/i;
const MOST_FILES = 50000;

export const withPaths = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/** List the files of a drop, with those in any folders. */
export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry?.()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return withPaths(transfer.files);
  const found = [];
  for (const entry of entries) {
    if (entry.isFile) {
      found.push({ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) });
      continue;
    }
    const reader = entry.createReader();
    for (let more; (more = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...more);
  }
  return found;
}

/** Group files for sending: each table or ZIP by itself, and the documents together. A folder stays whole. */
export function bundles(chosen) {
  const wanted = chosen.filter(({ path }) => !LITTER.test(path));
  const isAlone = ({ path }) => ALONE.test(path) && !path.includes("/");
  const documents = wanted.filter((item) => !isAlone(item));
  return [...(documents.length ? [documents] : []), ...wanted.filter(isAlone).map((item) => [item])];
}

/** Pack files as one `{name, content}`. They are read into memory now, so they may change on the disk afterwards. */
export async function packed(chosen, mostMegabytes) {
  if (chosen.reduce((size, { file }) => size + file.size, 0) > mostMegabytes * 1e6) {
    throw new Error(`This is past the limit of ${mostMegabytes} MB.`);
  }
  if (chosen.length > MOST_FILES) throw new Error(`This is past the limit of ${MOST_FILES.toLocaleString("en")} files.`);
  const [{ path, file }] = chosen;
  if (chosen.length === 1 && !path.includes("/")) return { name: path, content: new Blob([await bytesOf(file)]) };
  const name = path.includes("/") ? path.split("/")[0] : `${chosen.length} files`;
  const members = [];
  for (const item of chosen) members.push([item.path, await bytesOf(item.file)]);
  return { name: `${name}.zip`, content: zip(members) };
}

async function bytesOf(file) {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} cannot be opened. Choose it again.`);
  }
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** Encode little-endian fields, each given as `[bytes, value]`. */
const fields = (...pairs) => Uint8Array.from(pairs.flatMap(([size, value]) => Array.from({ length: size }, (_, at) => value >>> (8 * at))));

/** Make a ZIP from `[path, bytes]` pairs, with no compression and with names in UTF-8. */
export function zip(members) {
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const [path, bytes] of members) {
    const name = new TextEncoder().encode(path);
    const [utf8, firstDay] = [0x800, 0x21];
    const about = fields([2, 20], [2, utf8], [2, 0], [2, 0], [2, firstDay], [4, crc32(bytes)], [4, bytes.length], [4, bytes.length], [2, name.length], [2, 0]);
    parts.push(fields([4, 0x04034b50]), about, name, bytes);
    directory.push(fields([4, 0x02014b50], [2, 20]), about, fields([2, 0], [2, 0], [2, 0], [4, 0], [4, offset]), name);
    offset += 4 + about.length + name.length + bytes.length;
  }
  const size = directory.reduce((sum, part) => sum + part.length, 0);
  const end = fields([4, 0x06054b50], [4, 0], [2, members.length], [2, members.length], [4, size], [4, offset], [2, 0]);
  return new Blob([...parts, ...directory, end]);
}
