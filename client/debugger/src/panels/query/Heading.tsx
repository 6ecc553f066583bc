// A column's heading, with a button for each way to sort by it.

import type { VNode } from "preact";
import type { Field } from "../../daemon/results.ts";
import { AXIS_NAMES, isNumeric, pathAsCode, typeName } from "../../world/schema.ts";

/** As `query` takes it. */
export interface Sorting {
  order_by: string;
  descending: boolean;
}

interface SortKey {
  label: string;
  expression: string;
}

/** A vector sorts by an element or by its length. */
function sortKeys(field: Field): SortKey[] {
  const { dtype, shape } = field;
  const code = pathAsCode(field.name);
  if (dtype === "object" || shape.length > 1) return [];
  if (shape.length === 0) return [{ label: field.name, expression: code }];
  const elements = AXIS_NAMES.slice(0, shape[0]).map((label, i) => ({
    label,
    expression: `${code}[${i}]`,
  }));
  const length = { label: "norm", expression: `norm(${code})` };
  return isNumeric(field) ? [...elements, length] : elements;
}

/** Each click goes on from ascending to descending, and then to the world's own order. */
function nextSorting(sorting: Sorting | undefined, order_by: string): Sorting | undefined {
  if (sorting?.order_by !== order_by) return { order_by, descending: false };
  return sorting.descending ? undefined : { order_by, descending: true };
}

interface HeadingProps {
  field: Field;
  sorting: Sorting | undefined;
  onSort: (sorting: Sorting | undefined) => void;
}

export function Heading({ field, sorting, onSort }: HeadingProps): VNode {
  const keys = sortKeys(field);
  const sortedBy = keys.find(({ expression }) => expression === sorting?.order_by);
  const direction = sorting?.descending ? "descending" : "ascending";
  return (
    <div role="columnheader" title={typeName(field)} aria-sort={sortedBy && direction}>
      {keys[0]?.label !== field.name && <span>{field.name}</span>}
      {keys.map((key) => (
        <button
          key={key.label}
          type="button"
          class={key === sortedBy ? direction : ""}
          aria-label={`Sort by ${key.expression}`}
          onClick={() => onSort(nextSorting(sorting, key.expression))}
        >
          {key.label}
        </button>
      ))}
    </div>
  );
}
