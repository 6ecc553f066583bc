import { type Component, type ComponentDefinition, definitionsOf } from "./component.js";
import type { Connection } from "./connection.js";
import type { Feed } from "./feed.js";
import { type Entity, Ids } from "./ids.js";
import { Mirror } from "./mirror.js";
import type * as Protocol from "./protocol.js";
import type { Count, EntityRef, Params, Selection, Values } from "./protocol.js";
import { type QueryResult, readAll, readSlices } from "./query.js";
import type { Slice } from "./rows.js";
import { type Delta, deltaReader, type Events, openFeed, readEvents } from "./subscription.js";

type ComponentChange = Selection & { component: Protocol.ComponentRef; target?: EntityRef };
type Program = Selection & { params?: Params };

/** The methods of one world. Their parameters are the protocol's. */
export class World {
  readonly #connect: () => Connection;

  constructor(
    connect: () => Connection,
    readonly name: string,
  ) {
    this.#connect = connect;
  }

  /** Any method, in this world. Ids in its result are bytes, which `Ids.fromBytes` reads. */
  call<Result = unknown>(method: string, params: object = {}): Promise<Result> {
    return this.#connect().call(method, this.#within(params)) as Promise<Result>;
  }

  describe(): Promise<Protocol.WorldDescription> {
    return this.call("describe_world");
  }

  drop(): Promise<null> {
    return this.call("drop_world");
  }

  register(...components: (Component | ComponentDefinition)[]): Promise<null> {
    return this.call("register", { components: definitionsOf(components) });
  }

  async spawn(params: Protocol.Spawn): Promise<Entity> {
    return (await this.call<{ entity: Entity }>("spawn", { components: [], ...params })).entity;
  }

  async spawnMany(params: Protocol.Spawn & Count): Promise<Ids> {
    const result = await this.call<{ entities: Uint8Array }>("spawn", {
      components: [],
      ...params,
    });
    return Ids.fromBytes(result.entities);
  }

  despawn(selection: Selection): Promise<Count> {
    return this.call("despawn", selection);
  }

  clear(selection: Selection): Promise<Count> {
    return this.call("clear", selection);
  }

  addComponent(
    params: ComponentChange & Values & { targets?: Ids | EntityRef[]; replace?: boolean },
  ): Promise<Count> {
    return this.call("add_component", params);
  }

  removeComponent(params: ComponentChange): Promise<Count> {
    return this.call("remove_component", params);
  }

  setData(params: Selection & Values & { epoch?: number }): Promise<Count> {
    return this.call("set_data", params);
  }

  getData(entity: EntityRef, fields?: readonly string[]): Promise<Protocol.EntityData> {
    return this.call("get_data", { entity, fields });
  }

  count(selection: Selection): Promise<number> {
    return this.call("count", selection);
  }

  /** All the rows, with one array for each field. */
  query(params: Protocol.Query): Promise<QueryResult> {
    return readAll(this.#connect(), this.#within(params));
  }

  /** The rows of one instant, about a mebibyte at a time. */
  slices(params: Protocol.Query): Feed<Slice> {
    return readSlices(this.#connect(), this.#within(params));
  }

  eval(params: Program & { code: string; inputs?: Params; epoch?: number }): Promise<Count> {
    return this.call("eval", params);
  }

  reduce<Name extends string>(
    params: Program & { values: Record<Name, string> },
  ): Promise<Record<Name, unknown>> {
    return this.call("reduce", params);
  }

  update(params?: { dt?: number; steps?: number }): Promise<Protocol.Tick> {
    return this.call("update", params);
  }

  /** Runs the calls with nothing in between. All of them land, or none. */
  batch(...calls: [method: string, params?: Params][]): Promise<unknown[]> {
    return this.call("batch", { calls: calls.map(([method, params = {}]) => [method, params]) });
  }

  /** A delta with all that matches, then one for each tick that changes it. */
  subscribe(params: Protocol.Subscribe): Promise<Feed<Delta>> {
    return openFeed(this.#connect(), "subscribe", this.#within(params), deltaReader());
  }

  /** What happens to entities, in order, after each tick. */
  observe(params: Protocol.Observe = {}): Promise<Feed<Events>> {
    return openFeed(this.#connect(), "observe", this.#within(params), readEvents);
  }

  mirror(params: Protocol.Subscribe): Promise<Mirror> {
    return new Mirror(this.#connect, this.#within(params)).ready;
  }

  #within(params: object): object {
    return { world: this.name, ...params };
  }
}
