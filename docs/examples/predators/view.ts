// Draws every world of the daemon, each from two mirrors. They outlast a restart by themselves.
import { type Client, component, connect, type Mirror } from "ecsd";

const SIDE = 1000;
const Animal = component("Animal", { position: { dtype: "float32", shape: [2] } });

function plot(pen: CanvasRenderingContext2D, herd: Mirror, colour: string, size: number): void {
  const position = Animal.column(herd, "position");
  pen.fillStyle = colour;
  for (let i = 0; i < position.length; i += 2) {
    pen.fillRect(position[i], position[i + 1], size, size);
  }
}

async function show(client: Client, name: string): Promise<void> {
  const world = client.world(name);
  const follow = (match: string) => world.mirror({ match, fields: ["position"], interval_ms: 200 });
  const [sheep, wolves] = await Promise.all([follow("Animal, Sheep"), follow("Animal, Wolf")]);

  const figure = document.body.appendChild(document.createElement("figure"));
  const canvas = figure.appendChild(document.createElement("canvas"));
  const caption = figure.appendChild(document.createElement("figcaption"));
  figure.id = name;
  canvas.width = canvas.height = SIDE;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser has no canvas");

  let frame = 0;
  const draw = (): void => {
    pen.clearRect(0, 0, SIDE, SIDE);
    plot(pen, sheep, "#dfeccf", 1.5);
    plot(pen, wolves, "#ff6a3d", 2);
    const [tick, prey, predators] = [sheep.tick, sheep.count, wolves.count].map(String);
    const note = sheep.status === "live" ? "" : ` (${sheep.status})`;
    caption.textContent = `${name}: tick ${tick}, ${prey} sheep, ${predators} wolves${note}`;
  };
  const redraw = (): void => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  for (const herd of [sheep, wolves]) {
    herd.on("delta", redraw);
    herd.on("status", redraw);
  }
  redraw();
}

/** A ticket is good once, so a reload uses the token that it was traded for. */
async function logIn(): Promise<Client> {
  const invitation = new URLSearchParams(location.hash.slice(1));
  const token = sessionStorage.getItem("token") ?? invitation.get("ticket") ?? undefined;
  const client = await connect(invitation.get("daemon") ?? undefined, { token });
  sessionStorage.setItem("token", client.token ?? "");
  return client;
}

const problem = document.body.appendChild(document.createElement("p"));
let client: Client | undefined;
for (;;) {
  try {
    client ??= await logIn();
    for (const { world } of await client.listWorlds()) {
      if (!document.getElementById(world)) await show(client, world);
    }
    problem.textContent = "";
  } catch (error) {
    problem.textContent = String(error);
  }
  await new Promise((resolve) => setTimeout(resolve, 500));
}
