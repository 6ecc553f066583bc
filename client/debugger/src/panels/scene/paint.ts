import { roundTicks } from "../../ui/scale.ts";
import { formatNumber } from "../../world/format.ts";
import type { Camera, Point } from "./camera.ts";
import type { Dot, Frame } from "./frame.ts";

const GRID_PX = 70;
const PICK_PX = 12;
/** Past this many, dots are squares, which are much cheaper to fill and look the same that small. */
const MOST_DISCS = 4000;
const MOST_RARE_DOTS = 20;

type Pen = CanvasRenderingContext2D;

function paintGrid(pen: Pen, camera: Camera): void {
  const { width, height } = camera.size;
  const { min, max } = camera.view;
  const line = (value: number, rectangle: [number, number, number, number], label: Point): void => {
    pen.globalAlpha = value === 0 ? 0.16 : 0.06;
    pen.fillRect(...rectangle);
    pen.globalAlpha = 0.5;
    pen.fillText(formatNumber(value), label.x, label.y);
  };
  for (const value of roundTicks(min.x, max.x, width / GRID_PX)) {
    const x = Math.round(camera.toPixel({ x: value, y: 0 }).x);
    line(value, [x, 0, 1, height], { x: x + 5, y: height - 6 });
  }
  for (const value of roundTicks(min.y, max.y, height / GRID_PX)) {
    const y = Math.round(camera.toPixel({ x: 0, y: value }).y);
    line(value, [0, y, width, 1], { x: 6, y: y - 5 });
  }
}

function paintLayer(pen: Pen, camera: Camera, dots: Dot[], crowd: number): void {
  const radius = Math.max(0.8, Math.min(90 / Math.sqrt(crowd), 4.5));
  for (const dot of dots) {
    const { x, y } = camera.toPixel(dot);
    if (crowd > MOST_DISCS) {
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    } else {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

/** A layer for each colour, as setting one is slow. Rare tables go on top, and larger. */
function paintDots(pen: Pen, camera: Camera, { dots, colorOf, legend }: Frame): void {
  const layers = [...Map.groupBy(dots, ({ value }) => colorOf(value))];
  pen.globalAlpha = 0.9;
  for (const [color, layer] of layers.sort(([, a], [, b]) => b.length - a.length)) {
    const isRare = legend.kind === "tables" && layer.length <= MOST_RARE_DOTS;
    pen.fillStyle = color;
    paintLayer(pen, camera, layer, isRare ? layer.length : dots.length);
  }
}

/** The grid is in the canvas's CSS colour, and so follows the theme. */
export function paint(canvas: HTMLCanvasElement, camera: Camera, frame: Frame | undefined): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  canvas.width = camera.size.width * devicePixelRatio;
  canvas.height = camera.size.height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const { color, fontFamily } = getComputedStyle(canvas);
  pen.fillStyle = color;
  pen.font = `10px ${fontFamily}`;
  paintGrid(pen, camera);
  if (frame) paintDots(pen, camera, frame);
}

/** The dot that is painted nearest to a pixel, if one is near. */
export function pick(camera: Camera, dots: Dot[], pixel: Point): Dot | undefined {
  const { x, y } = camera.toWorld(pixel);
  let nearest: Dot | undefined;
  let reach = PICK_PX / camera.scale;
  for (const dot of dots) {
    const distance = Math.hypot(dot.x - x, dot.y - y);
    if (distance < reach) [nearest, reach] = [dot, distance];
  }
  return nearest;
}
