// What both entry points export, besides their own `connect`.
export type { Client, ConnectOptions } from "./client.js";
export { type Column, type Dtype, type Field, valueAt } from "./columns.js";
export { Component, component } from "./component.js";
export type { ColumnOf, ComponentDefinition, FieldSpec, Value } from "./component.js";
export { EcsdError } from "./error.js";
export type { Feed } from "./feed.js";
export { type Entity, Ids } from "./ids.js";
export type { Mirror, MirrorStatus } from "./mirror.js";
export type * from "./protocol.js";
export type { QueryResult } from "./query.js";
export type { Rows, Slice } from "./rows.js";
export type { Delta, EntityEvent, Events } from "./subscription.js";
export type { World } from "./world.js";
