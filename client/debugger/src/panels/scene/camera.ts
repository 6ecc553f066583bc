import type { Size } from "../../ui/hooks.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Box {
  min: Point;
  max: Point;
}

/** The share of the view that a fitted box fills. */
const FIT_SHARE = 0.86;
const DEFAULT_SCALE = 10;
const LEAST_SCALE = 1e-12;
const GREATEST_SCALE = 1e9;

/** Maps the world, where y goes up, to pixels of a view, where it goes down. */
export class Camera {
  /** `scale` is the pixels for each unit of the world. */
  constructor(
    readonly size: Size,
    readonly center: Point = { x: 0, y: 0 },
    readonly scale = DEFAULT_SCALE,
  ) {
    this.scale = Math.max(LEAST_SCALE, Math.min(scale, GREATEST_SCALE));
  }

  static fitting({ min, max }: Box, size: Size): Camera {
    const tightest = Math.min(size.width / (max.x - min.x), size.height / (max.y - min.y));
    const center = { x: (min.x + max.x) / 2, y: (min.y + max.y) / 2 };
    return new Camera(size, center, tightest < Infinity ? tightest * FIT_SHARE : DEFAULT_SCALE);
  }

  toPixel({ x, y }: Point): Point {
    return {
      x: this.size.width / 2 + (x - this.center.x) * this.scale,
      y: this.size.height / 2 - (y - this.center.y) * this.scale,
    };
  }

  toWorld({ x, y }: Point): Point {
    return {
      x: this.center.x + (x - this.size.width / 2) / this.scale,
      y: this.center.y - (y - this.size.height / 2) / this.scale,
    };
  }

  get view(): Box {
    const { width, height } = this.size;
    return { min: this.toWorld({ x: 0, y: height }), max: this.toWorld({ x: width, y: 0 }) };
  }

  resized(size: Size): Camera {
    return new Camera(size, this.center, this.scale);
  }

  /** Drags the world by this many pixels. */
  panned(dx: number, dy: number): Camera {
    const { x, y } = this.center;
    return new Camera(this.size, { x: x - dx / this.scale, y: y + dy / this.scale }, this.scale);
  }

  /** Keeps the point under `pixel` where it is. */
  zoomed(factor: number, pixel = this.toPixel(this.center)): Camera {
    const next = new Camera(this.size, this.center, this.scale * factor);
    const drifted = next.toPixel(this.toWorld(pixel));
    return next.panned(pixel.x - drifted.x, pixel.y - drifted.y);
  }
}
