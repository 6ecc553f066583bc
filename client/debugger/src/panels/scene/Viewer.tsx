// The canvas, and the pointer and keys that move its camera.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../../daemon/poll.ts";
import type { Entity } from "../../daemon/results.ts";
import { Button } from "../../ui/controls.tsx";
import { handleKey, useSize } from "../../ui/hooks.ts";
import { Problem } from "../../ui/messages.tsx";
import { formatEntity } from "../../world/format.ts";
import { useNames, useRead, useWorld } from "../../world/world.ts";
import { Camera, type Point } from "./camera.ts";
import type { Coloring } from "./coloring.ts";
import { type Subject, readBounds, readFrame, readPlace } from "./frame.ts";
import { Key } from "./Key.tsx";
import { paint, pick } from "./paint.ts";
import type { Plane } from "./planes.ts";

const PERIOD_MS = 25;
const CLICK_SLACK_PX = 4;
const KEY_PAN_PX = 60;
const KEY_ZOOM = 1.4;
const WHEEL_PX_TO_DOUBLE = 300;

interface MarkerProps {
  entity: Entity;
  plane: Plane;
  camera: Camera;
}

function Marker({ entity, plane, camera }: MarkerProps): VNode | null {
  const { value: dot, error } = useRead((world) => readPlace(world, plane, entity), [], PERIOD_MS);
  const name = useNames([entity]).get(entity) ?? formatEntity(entity);
  if (!dot || error) return null;
  const { x, y } = camera.toPixel(dot);
  return (
    <div class="marker" style={{ translate: `${x}px ${y}px` }}>
      <span>{name}</span>
    </div>
  );
}

function pixelOf(event: MouseEvent): Point {
  return { x: event.offsetX, y: event.offsetY };
}

export function Viewer({ subject, coloring }: { subject: Subject; coloring: Coloring }): VNode {
  const world = useWorld();
  const action = useAction();
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const drag = useRef<{ start: Point; camera: Camera } | undefined>(undefined);
  // Undefined until there is something to fit the view to.
  const [placed, setCamera] = useState<Camera>();
  const camera = placed?.resized(size) ?? new Camera(size);

  const fit = (): void =>
    action.run(async () => {
      const bounds = await readBounds(world, subject);
      if (bounds) setCamera(Camera.fitting(bounds, size));
    });
  useEffect(() => {
    if (!placed && size.width > 0) fit();
  }, [size, world.description.value.entities]);

  const { value: frame, error } = useRead(
    () => readFrame(world, subject, coloring, camera.view),
    [placed, size, subject.filter, coloring.expression],
    PERIOD_MS,
  );
  useLayoutEffect(() => {
    if (canvas.current) paint(canvas.current, camera, frame);
  }, [placed, size, frame]);

  const inspect = (pixel: Point): void =>
    world.select(pick(camera, frame?.dots ?? [], pixel)?.entity);
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    drag.current = { start: pixelOf(event), camera };
  };
  const onPointerMove = (event: PointerEvent): void => {
    if (!drag.current) return;
    const { start, camera: before } = drag.current;
    setCamera(before.panned(event.offsetX - start.x, event.offsetY - start.y));
  };
  const onPointerUp = (event: PointerEvent): void => {
    const start = drag.current?.start;
    drag.current = undefined;
    if (start && Math.hypot(event.offsetX - start.x, event.offsetY - start.y) < CLICK_SLACK_PX) {
      inspect(pixelOf(event));
    }
  };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    setCamera(camera.zoomed(2 ** (-event.deltaY / WHEEL_PX_TO_DOUBLE), pixelOf(event)));
  };
  const keys = {
    ArrowLeft: () => setCamera(camera.panned(KEY_PAN_PX, 0)),
    ArrowRight: () => setCamera(camera.panned(-KEY_PAN_PX, 0)),
    ArrowUp: () => setCamera(camera.panned(0, KEY_PAN_PX)),
    ArrowDown: () => setCamera(camera.panned(0, -KEY_PAN_PX)),
    "+": () => setCamera(camera.zoomed(KEY_ZOOM)),
    "-": () => setCamera(camera.zoomed(1 / KEY_ZOOM)),
    Enter: () => inspect(camera.toPixel(camera.center)),
    f: fit,
  };

  const selected = world.selected.value;
  return (
    <div class="viewer">
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={`Entities by ${subject.plane.label}`}
        {...{ onPointerDown, onPointerMove, onPointerUp, onWheel }}
        onKeyDown={(event) => handleKey(event, keys)}
      />
      {selected !== undefined && (
        <Marker key={selected} entity={selected} plane={subject.plane} camera={camera} />
      )}
      {frame && <Key frame={frame} />}
      <Button label="Fit the view" icon="fit" look="bare" onClick={fit} />
      <Problem error={error} />
    </div>
  );
}
