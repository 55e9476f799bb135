// The entry of each worker in the pool.
import { expose } from "comlink";
import { SandboxServer } from "./sandbox-server";

expose(new SandboxServer());
