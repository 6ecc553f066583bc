import { AXIS_NAMES, type Schema, isNumeric } from "../../world/schema.ts";

/** Two expressions that place an entity in the scene. */
export interface Plane {
  label: string;
  component: string;
  x: string;
  y: string;
}

const AXIS_PAIRS = [
  [0, 1, "x, y"],
  [0, 2, "x, z"],
  [1, 2, "y, z"],
] as const;

/** Each pair of a vector field's axes, or of a component's fields x, y and z. Positions lead. */
export function planesOf(schema: Schema): Plane[] {
  const numeric = schema.fields.filter(isNumeric);
  const scalars = new Map(numeric.filter((f) => f.shape.length === 0).map((f) => [f.path, f.code]));
  const vectors = numeric
    .filter(({ shape }) => shape.length === 1)
    .map(({ component, path, code, shape }) => ({
      component,
      name: path,
      axes: AXIS_NAMES.slice(0, shape[0]).map((_, i) => `${code}[${i}]`),
    }));
  const spread = schema.components.map(({ name }) => ({
    component: name,
    name,
    axes: AXIS_NAMES.map((axis) => scalars.get(`${name}.${axis}`)),
  }));

  const planes = [...vectors, ...spread].flatMap(({ component, name, axes }) =>
    AXIS_PAIRS.flatMap(([i, j, pair]) => {
      const [x, y] = [axes[i], axes[j]];
      return x && y ? [{ label: axes[2] ? `${name} (${pair})` : name, component, x, y }] : [];
    }),
  );
  const isPosition = ({ label }: Plane): number => Number(/pos|translation|location/i.test(label));
  return planes.sort((a, b) => isPosition(b) - isPosition(a));
}
