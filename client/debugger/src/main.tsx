// The debugger, in layers that import only those before them:
//
//   daemon/   the connection, and polling
//   world/    the world in view, and its names, values and matches as text
//   ui/       controls
//   panels/   one for each thing to see
//   shell/    the window around them

import { render } from "preact";
import { stayConnected } from "./daemon/connection.ts";
import { App } from "./shell/App.tsx";

void stayConnected();
render(<App />, document.body);
