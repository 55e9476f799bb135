// A folder in any of the forms that a browser gives, as a list that is made only as far as it is asked for.
import type { FileSource, FolderEntry } from "../reader";
import { BATCH_LENGTH, type Host, type Listed } from "./found";

type Folder = Exclude<FileSource, Blob>;
type Member = FolderEntry | FileSystemHandle | FileSystemEntry;

export function folderHost(root: Folder): Pick<Host, "list" | "open"> {
  const known: (Folder | Member)[] = [root];
  const listings = new Map<number, AsyncIterator<Member>>();
  return {
    async list(id) {
      const listing = listings.get(id) ?? membersOf(known[id] as Folder);
      listings.set(id, listing);
      const batch: Listed[] = [];
      while (batch.length < BATCH_LENGTH) {
        const { done, value } = await listing.next();
        if (done) break;
        batch.push({ id: known.push(value) - 1, ...describe(value) });
      }
      return batch;
    },
    async open(id) {
      const file = known[id] as FolderEntry | FileSystemFileHandle | FileSystemFileEntry;
      if ("path" in file) return file.file;
      return "kind" in file ? file.getFile() : new Promise((resolve, reject) => file.file(resolve, reject));
    },
  };
}

function describe(member: Member): Omit<Listed, "id"> {
  if ("path" in member) return { path: member.path, isFolder: false };
  return { path: member.name, isFolder: "kind" in member ? member.kind === "directory" : member.isDirectory };
}

async function* membersOf(folder: Folder): AsyncGenerator<Member> {
  if (!("createReader" in folder)) return yield* folder.values();
  const reader = folder.createReader();
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (entries.length === 0) return;
    yield* entries;
  }
}
