/** Whether a file of the site is kept only for those who have used it. wllama and the readers come to 10 MB each. */
export const isKeptOnUse = (url: string): boolean => /\/(wllama[^/]*\.wasm|readers\/[^/]+)$/.test(url);

/** What a page asks the service worker to fetch and keep. */
export interface KeepRequest {
  /** The addresses that the page has fetched past the service worker. */
  used?: string[];
  allReaders?: boolean;
}
