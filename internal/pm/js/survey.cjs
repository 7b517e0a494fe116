// Prints, as JSON, the installed packages that have install scripts, each after
// those it depends on. Arguments: the folders of the project's own packages.
"use strict";
const fs = require("fs");
const path = require("path");

/** @typedef {{name: string, version: string, dir: string, scripts: Record<string, string>, needs: string[]}} Package */

/** @type {Map<string, Package[]>} */
const byName = new Map();
// Folders that hold one node_modules for each package.
const stores = [".pnpm", ".bun", ".store"];

/**
 * @param {string} dir
 * @returns {string[]} its folders; a link leads to one that is visited anyway
 */
function folders(dir) {
  if (!fs.existsSync(dir)) return [];
  return fs.readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isDirectory()).map((entry) => path.join(dir, entry.name));
}

/** @param {string} store */
function visitStore(store) {
  for (const dir of folders(store)) {
    visitModules(path.join(dir, "node_modules"));
    visitPackage(path.join(dir, "package"));
  }
}

/** @param {string} modules */
function visitModules(modules) {
  for (const dir of folders(modules)) {
    const name = path.basename(dir);
    if (stores.includes(name)) visitStore(dir);
    else if (name.startsWith("@")) folders(dir).forEach(visitPackage);
    else if (!name.startsWith(".")) visitPackage(dir);
  }
}

/** @param {string} dir */
function visitPackage(dir) {
  let manifest;
  try {
    manifest = Object(JSON.parse(fs.readFileSync(path.join(dir, "package.json"), "utf8").replace(/^\uFEFF/, "")));
  } catch (notAPackage) {
    return;
  }
  /** @type {Record<string, string>} */
  const scripts = {};
  for (const event of ["preinstall", "install", "postinstall"]) {
    const script = Object(manifest.scripts)[event];
    if (typeof script === "string") scripts[event] = script;
  }
  if (!scripts.preinstall && !scripts.install && manifest.gypfile !== false && fs.existsSync(path.join(dir, "binding.gyp"))) {
    scripts.install = "node-gyp rebuild";
  }
  const name = String(manifest.name || path.basename(dir));
  const needs = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies });
  if (!byName.has(name)) byName.set(name, []);
  byName.get(name).push({ name, version: String(manifest.version || ""), dir, scripts, needs });
  visitModules(path.join(dir, "node_modules"));
}

for (const dir of process.argv.slice(2)) {
  visitModules(path.join(dir, "node_modules"));
  visitStore(path.join(dir, ".yarn/unplugged"));
}

/** @type {Omit<Package, "needs">[]} */
const ordered = [];
/** @param {string} name */
function place(name) {
  const copies = byName.get(name) || [];
  byName.delete(name);
  for (const { needs, ...found } of copies) {
    needs.forEach(place);
    if (Object.keys(found.scripts).length > 0) ordered.push(found);
  }
}
[...byName.keys()].sort().forEach(place);
console.log(JSON.stringify(ordered));
