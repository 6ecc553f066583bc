// Any `reduce`, over time. The plots go on sampling while another tab is in front.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { useAction, usePoll } from "../../daemon/poll.ts";
import { Code } from "../../ui/Code.tsx";
import { CodeInput } from "../../ui/CodeInput.tsx";
import { Button, Form } from "../../ui/controls.tsx";
import { Empty, Problem } from "../../ui/messages.tsx";
import { type World, useSetting, useWorld } from "../../world/world.ts";
import { Chart, type Sample } from "./Chart.tsx";

const PERIOD_MS = 100;
const MOST_SAMPLES = 600;
const MOST_LINES = 8;

interface Definition {
  expression: string;
  match: string;
}

function keyOf({ expression, match }: Definition): string {
  return `${expression}\n${match}`;
}

async function readSample(world: World, { expression, match }: Definition): Promise<Sample> {
  // An empty query is the cheapest way to the tick. The two travel, and run, together.
  const [{ tick }, { value }] = await Promise.all([
    world.call("query", { entities: [], fields: [] }),
    world.call("reduce", { match, values: { value: expression } }),
  ]);
  return { tick, values: [value ?? NaN].flat(Infinity).slice(0, MOST_LINES).map(Number) };
}

function Plot({ definition, onRemove }: { definition: Definition; onRemove: () => void }): VNode {
  const world = useWorld();
  const kept = useRef<Sample[]>([]);
  const extend = async (): Promise<Sample[]> => {
    const sample = await readSample(world, definition);
    // After a restore, the samples of the abandoned ticks go.
    const earlier = kept.current.filter(({ tick }) => tick < sample.tick);
    kept.current = [...earlier, sample].slice(-MOST_SAMPLES);
    return kept.current;
  };
  const { value: samples = [], error } = usePoll(extend, [], world.periodMs(PERIOD_MS));
  return (
    <figure class="card plot" aria-label={definition.expression}>
      <header>
        <h3 class="clip">
          <Code text={definition.expression} /> <span class="dim">of</span>{" "}
          <Code text={definition.match || "all"} />
        </h3>
        <Button label="Remove the plot" icon="close" look="bare" onClick={onRemove} />
      </header>
      <Problem error={error} />
      <Chart samples={samples} markedTick={world.at.value} />
    </figure>
  );
}

export function Plots(): VNode {
  const world = useWorld();
  const action = useAction();
  const plots = useSetting<Definition[]>("plots", []);
  const [draft, setDraft] = useState<Definition>({ expression: "", match: "" });

  const remove = (plot: Definition): void => {
    plots.value = plots.value.filter((other) => keyOf(other) !== keyOf(plot));
  };
  const add = async (): Promise<void> => {
    await readSample(world, draft);
    remove(draft);
    plots.value = [...plots.value, draft];
    setDraft({ ...draft, expression: "" });
  };
  return (
    <>
      <Form class="toolbar" onSubmit={() => action.run(add)}>
        <CodeInput
          label="Value to plot"
          language="expression"
          placeholder="mean(hp)"
          value={draft.expression}
          onChange={(expression) => setDraft({ ...draft, expression })}
        />
        <span class="dim">of</span>
        <CodeInput
          label="Entities to plot"
          language="match"
          placeholder="every entity"
          value={draft.match}
          onChange={(match) => setDraft({ ...draft, match })}
        />
        <Button label="Plot" look="primary" disabled={draft.expression.trim() === ""} />
      </Form>
      <Problem error={action.error} onDismiss={action.dismiss} />
      {plots.value.length === 0 ? (
        <Empty title="No plots">Plot a sum, min, max, mean, any, all or count() over time.</Empty>
      ) : (
        <div class="scroll plots">
          {plots.value.map((plot) => (
            <Plot key={keyOf(plot)} definition={plot} onRemove={() => remove(plot)} />
          ))}
        </div>
      )}
    </>
  );
}
