import { createServer } from "node:http";

/** Serves on a free port of this machine. */
export async function serve(handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

/** An address on which nothing listens. */
export async function vacantUrl() {
  const server = await serve(() => {});
  await server.close();
  return server.url;
}

export async function bodyOf(request) {
  return Buffer.concat(await request.toArray()).toString();
}
