// The source is written for browsers, and Node 20 lacks these parts of the language.
import "core-js/es/iterator/index.js";
import "core-js/es/map/group-by.js";
import "core-js/es/promise/with-resolvers.js";
import "core-js/es/set/index.js";
