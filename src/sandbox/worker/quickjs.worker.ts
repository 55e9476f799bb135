import { expose } from "comlink";
import { SandboxServer } from "./sandbox-server";

expose(new SandboxServer());
