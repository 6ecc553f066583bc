// Both reads ask for a stream, so that no message is larger than a slice.
import { fromWire } from "./codec.js";
import type { Field } from "./columns.js";
import type { Connection } from "./connection.js";
import { Feed } from "./feed.js";
import { readSlice, type Rows, RowsBuilder, type Slice, type WireSlice } from "./rows.js";

const MOST_WAITING_SLICES = 4;

export interface QueryResult extends Rows {
  readonly tick: number;
  readonly epoch: number;
}

/** The first has the fields. */
type StreamedSlice = WireSlice & { total: number; fields: Field[] };

export function readAll(connection: Connection, params: object): Promise<QueryResult> {
  return new Promise((resolve, reject) => {
    let rows: RowsBuilder | undefined;
    const request = {
      notify(notice: unknown) {
        const slice = notice as StreamedSlice;
        (rows ??= new RowsBuilder(slice.fields, slice.total)).add(slice);
      },
      resolve(result: unknown) {
        const { tick, epoch, fields } = fromWire(result) as QueryResult;
        const { count, ids, columns, present } = rows ?? new RowsBuilder(fields, 0);
        resolve({ tick, epoch, fields, count, ids, columns, present });
      },
      reject,
    };
    connection.send("query", { ...params, stream: true }, request);
  });
}

export function readSlices(connection: Connection, params: object): Feed<Slice> {
  const resume = connection.resume.bind(connection);
  const feed = new Feed<Slice>({ taken: resume, cancel: resume });
  let fields: Field[] | undefined;
  const request = {
    notify(notice: unknown) {
      const slice = notice as StreamedSlice;
      feed.push(readSlice(slice, (fields ??= slice.fields)));
      if (feed.backlog >= MOST_WAITING_SLICES) {
        connection.pause();
      }
    },
    resolve() {
      feed.end();
    },
    reject: feed.end.bind(feed),
  };
  connection.send("query", { ...params, stream: true }, request);
  return feed;
}
