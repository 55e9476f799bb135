// A module of its own, so that loading it on demand does not pull in all of Zod.
export { config } from "zod/v4/core";
