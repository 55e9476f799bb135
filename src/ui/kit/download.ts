/** Saves a blob under a name that may come from a person or a model, and so is made harmless first. */
export function download(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name.replace(/[^\p{L}\p{N}._-]+/gu, "-").replace(/^[.-]+/, "");
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
