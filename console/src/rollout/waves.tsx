import { Check, Hand } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Rollout, RolloutGroup, RolloutStep } from "../api/types";
import { reword } from "../api/wording";
import { Tile } from "../group/tile";
import { groupHref } from "../route";
import { Badge, lookOf } from "../ui/badge";
import { Quoted } from "../ui/notice";
import { Bar } from "../ui/parts";
import { useNow } from "../ui/time";
import { count, duration, lastPart, number, placeOf, sentence } from "../words";
import { LastStep, Written } from "./change";
import { sizeOf } from "./progress";
import { Standing } from "./standing";

const mostShown = 12;
const mostTiles = 48;
const quiet = (group: RolloutGroup) => ["pending", "updated", "skipped"].includes(group.state) && !group.obstacles?.length;

/** A group's message quotes its first obstacle, which is listed with the others. */
export const besideObstacles = ({ message, obstacles }: RolloutGroup) =>
  obstacles?.[0] ? message.replace(`: ${obstacles[0]}`, "") : message;

/** The waves of a rollout, or of a plan for one, which has no `rollout`. */
export function Waves({ of, rollout }: { of: Pick<Rollout, "waves" | "groups" | "strategy">; rollout?: Rollout }) {
  const current = rollout?.end_time ? undefined : rollout?.wave;
  const inWave = (wave: number) => of.groups?.filter((group) => group.wave === wave) ?? [];
  const steps = of.strategy.steps ?? [];
  return (
    <ol class="waves">
      {of.waves.map((wave, index) => {
        const groups = inWave(index + 1);
        const done = groups.every((group) => group.state === "updated");
        return (
          <li key={index} aria-current={index + 1 === current ? "step" : undefined}>
            <span class={done ? "wave-number done" : "wave-number"} aria-hidden="true">
              {done ? <Check /> : index + 1}
            </span>
            <h3>
              Wave {index + 1} <span class="muted">{[...new Set([wave.name, count(groups.length, "group")])].join(" · ")}</span>
              {wave.approval && (
                <span class="badge idle">
                  <Hand /> Needs approval
                </span>
              )}
            </h3>
            <Members groups={groups} steps={steps} rollout={rollout} />
          </li>
        );
      })}
      {inWave(0).length > 0 && (
        <li>
          <span class="wave-number" aria-hidden="true">
            –
          </span>
          <h3>Left out</h3>
          <Members groups={inWave(0)} steps={[]} />
        </li>
      )}
    </ol>
  );
}

function Members({ groups, steps, rollout }: { groups: RolloutGroup[]; steps: RolloutStep[]; rollout?: Rollout }) {
  const [all, setAll] = useState(false);
  // A wave may have a thousand groups. Those that move or have trouble are never among the hidden ones.
  const shown = groups.filter((group, index) => all || index < mostShown || !quiet(group));
  return (
    <div class="members">
      {shown.map((group) => (
        <Member key={group.uid} group={group} steps={steps} rollout={rollout} />
      ))}
      {shown.length < groups.length && (
        <button type="button" class="button" onClick={() => setAll(true)}>
          Show {number(groups.length - shown.length)} more
        </button>
      )}
    </div>
  );
}

function Member({ group, steps, rollout }: { group: RolloutGroup; steps: RolloutStep[]; rollout?: Rollout }) {
  const { state } = group;
  const moving = ["updating", "baking", "awaiting_approval"].includes(state);
  const stepLook = (step: number) =>
    state === "updated" || (moving && step < group.step)
      ? "good"
      : step === group.step && (moving || group.error)
        ? group.error
          ? "bad"
          : lookOf(state).tone
        : "";
  return (
    <div class="member">
      <div class="member-head">
        <div>
          <a class="name" href={groupHref(group)}>
            {group.name}
          </a>
          <small class="muted">{placeOf(group)}</small>
        </div>
        {rollout?.end_time && state === "pending" ? <span class="badge idle">Not reached</span> : <Badge state={state} />}
      </div>
      {steps.length > 0 && (
        <ol class="steps" aria-label="Steps">
          {steps.map((step, index) => (
            <li key={index} class={stepLook(index + 1)} aria-current={moving && index + 1 === group.step ? "step" : undefined}>
              {stepLook(index + 1) === "good" && <Check />} {sizeOf(step)}
            </li>
          ))}
        </ol>
      )}
      {moving ? (
        <Canary group={group} />
      ) : (
        group.from && (
          <small class="muted">
            {group.from === group.to ? (
              <>
                Keeps <code>{lastPart(group.to)}</code>
              </>
            ) : (
              <>
                <code>{lastPart(group.from)}</code> → <code>{lastPart(group.to)}</code>
              </>
            )}
          </small>
        )
      )}
      {moving && rollout?.state === "paused" ? (
        <small>The rollout is paused, so this step is not judged.</small>
      ) : state === "baking" && group.bake_end_time && !rollout?.stalled ? (
        <Bake end={group.bake_end_time} otherwise={reword(group.message)} />
      ) : !quiet(group) || state === "skipped" ? (
        <small>{reword(besideObstacles(group))}</small>
      ) : null}
      {group.error && <Quoted error={group.error} />}
      {group.vm_errors?.map((error) => (
        <Quoted key={error.code + error.message} error={error} note={count(error.count, "VM")} />
      ))}
      {group.obstacles?.map((text) => (
        <small key={text} class="fault">
          {sentence(reword(text))}
        </small>
      ))}
      {state === "pending" &&
        group.warnings?.map((text) => (
          <small key={text} class="muted">
            {sentence(reword(text))}
          </small>
        ))}
      {rollout && !moving && <Standing member={group} rollout={rollout} />}
      {rollout && group.step > 0 && !rollout.change.image && !rollout.change.instance_template && (
        <Written member={group} rollout={rollout} />
      )}
      {group.last_step && <LastStep member={group} />}
    </div>
  );
}

function Canary({ group: { vms, from, to } }: { group: RolloutGroup }) {
  const moved = Math.max(vms.wanted, vms.ready);
  return (
    <div class="meter progress canary">
      {vms.total <= mostTiles ? (
        <span class="tiles">
          {Array.from({ length: Math.max(vms.total, moved) }, (_, index) => (
            <Tile key={index} version={index < moved ? 1 : 0} condition={index >= vms.ready && index < moved ? "changing" : "up"} />
          ))}
        </span>
      ) : (
        <Bar
          parts={[
            ["good", vms.ready],
            ["busy", moved - vms.ready],
            ["rest", vms.total - moved],
          ]}
        />
      )}
      <span>
        {vms.ready} of {count(vms.total, "VM")} up on {from === to ? "the change" : <code>{lastPart(to)}</code>}
      </span>
    </div>
  );
}

/** A bake may outlast its time, as when a check gives no answer. The server then says why. */
function Bake({ end, otherwise }: { end: string; otherwise: string }) {
  const left = Date.parse(end) - useNow(1000);
  return <small>{left >= 1000 ? `The new VMs must stay healthy for ${duration(left)} more.` : otherwise}</small>;
}
