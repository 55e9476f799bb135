import { expose } from "comlink";
import { Machine } from "./machine";

expose(new Machine());
