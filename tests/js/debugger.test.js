// The debugger in Chromium, against a real daemon. The tests share one of each, as both are slow to
// start.
import { describe } from "node:test";

import { entityTests } from "./debugger/entities.js";
import { rig } from "./debugger/rig.js";
import { timeTests } from "./debugger/time.js";
import { viewTests } from "./debugger/views.js";
import { windowTests } from "./debugger/window.js";

describe("the debugger", () => {
  const it = rig();
  entityTests(it);
  viewTests(it);
  timeTests(it);
  windowTests(it);
});
