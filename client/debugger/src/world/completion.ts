import { splitMatch } from "./match.ts";
import { type Schema, typeName } from "./schema.ts";

export type Language = "match" | "expression";

export interface Suggestion {
  text: string;
  detail: string;
}

export interface Completion {
  /** Where the word that a suggestion replaces starts. It ends at the caret. */
  start: number;
  suggestions: Suggestion[];
}

const MOST_SUGGESTIONS = 8;

const FILTERS = "added changed removed since near within";
const KEYWORDS = "and or not id tick dt";
const FUNCTIONS =
  "abs all any atan2 ceil clip cos count cross dot exp floor has isnan log max mean min norm " +
  "normalize round sign sin sqrt sum tan where";

function words(list: string, detail: string, suffix = ""): Suggestion[] {
  return list.split(" ").map((word) => ({ text: word + suffix, detail }));
}

function components(schema: Schema): Suggestion[] {
  return schema.components.map(({ name, fields, relation }) => ({
    text: name,
    detail: relation ? "relation" : fields.length > 0 ? "component" : "tag",
  }));
}

function fields(schema: Schema, spelling: "name" | "path"): Suggestion[] {
  return schema.fields.map((field) => ({ text: field[spelling], detail: typeName(field) }));
}

function vocabulary(schema: Schema, language: Language, before: string): Suggestion[] {
  if (/\bhas\(\s*$/.test(before)) return components(schema);
  if (/\b(near|within)\(\s*$/.test(before)) return fields(schema, "name");
  if (language === "match" && splitMatch(before).condition === undefined) {
    const followsClause = /[^\s,!?|(]\s+$/.test(before);
    return followsClause
      ? words("where", "keyword", " ")
      : [...components(schema), ...words(FILTERS, "filter", "(")];
  }
  return [
    ...fields(schema, "name"),
    ...fields(schema, "path"),
    ...words(FUNCTIONS, "function", "("),
    ...words(KEYWORDS, "keyword"),
  ];
}

/** What could finish the word at the end of `typed`. */
export function complete(schema: Schema, language: Language, typed: string): Completion {
  const start = typed.search(/[\p{L}\p{N}_.]*$/u);
  const word = typed.slice(start);
  const fitting = vocabulary(schema, language, typed.slice(0, start)).filter(({ text }) =>
    text.toLowerCase().startsWith(word.toLowerCase()),
  );
  const distinct = [...new Map(fitting.map((each) => [each.text, each])).values()];
  return { start, suggestions: distinct.slice(0, MOST_SUGGESTIONS) };
}
