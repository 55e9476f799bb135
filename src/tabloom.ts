// The entry of tabloom.js. It is apart from the API so that the elements, which import that, load only what they use of it.
export * from "./index";
