/** The manifest describes the built module, where the analyser reads its sources. */
const asBuilt = {
  name: "as-built",
  packageLinkPhase({ customElementsManifest: manifest }) {
    const path = "dist/lib/elements.js";
    const declarations = manifest.modules
      .flatMap((module) => module.declarations)
      .map((element) => ({
        ...element,
        superclass: { name: "HTMLElement", package: "global:" },
        members: element.members?.filter(({ privacy }) => privacy !== "private"),
      }));
    const exports = declarations.flatMap(({ name, tagName }) => [
      { kind: "js", name, declaration: { name, module: path } },
      { kind: "custom-element-definition", name: tagName, declaration: { name, module: path } },
    ]);
    manifest.modules = [{ kind: "javascript-module", path, declarations, exports }];
  },
};

export default {
  globs: ["src/elements/{run,workbench}.ts"],
  outdir: "dist/lib",
  packagejson: false,
  quiet: true,
  plugins: [asBuilt],
};
