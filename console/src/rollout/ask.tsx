import { api, body, queries } from "../api/client";
import { groupQuery, policiesQuery } from "../api/reads";
import { reaches } from "../api/selector";
import { keyOf, type Rollout, type RolloutBody, type RolloutGroup, type RolloutPlan, type SteeredGroup } from "../api/types";
import { reword } from "../api/wording";
import { type Effect, Effects, gistOfEffects } from "../confirm/effects";
import { forcing, type Given, passesPolicy, type Question } from "../confirm/question";
import { holdersOf, isHolding } from "../policy/hold";
import { RefusedBy } from "../policy/link";
import type { Tone } from "../ui/badge";
import { Notice, Warnings } from "../ui/notice";
import { Attribution } from "../ui/time";
import { actorOf, count, lastPart, number, sentence } from "../words";
import type { Meaning } from "./verbs";
import { besideObstacles } from "./waves";

const atStake = (vms: number) => (vms > 0 ? `Replaces up to ${count(vms, "VM")}` : "No running VM is disturbed");
const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

const outcomes: Record<SteeredGroup["effect"], [Tone, string]> = {
  goes_back: ["warn", "Goes back"],
  goes_on: ["busy", "Goes on"],
  leaves: ["idle", "Leaves the rollout"],
  stays: ["idle", "Stays as it is"],
};

function steered(group: SteeredGroup): Effect {
  const [tone, outcome] = outcomes[group.effect] ?? ["idle", group.effect];
  const move = group.vms > 0 ? [`${atStake(group.vms)}${group.to ? ` with ${lastPart(group.to)}` : ""}`] : [];
  return { group, tone, outcome, details: move, warnings: group.warnings ?? [] };
}

/** Where a group stands moves by itself, so it is shown, but is no part of what two questions are compared by. */
function withStanding(group: SteeredGroup): Effect {
  const effect = steered(group);
  return { ...effect, details: [...effect.details, group.vms > 0 ? `At present: ${group.message}` : group.message] };
}

/** Each is a read. No more than this many groups move at once. */
const mostChecked = 100;

/** The windows and freezes that would keep these groups from their next step. The preview of a command does not name them. */
async function holdersAmong(groups: SteeredGroup[]): Promise<string[]> {
  const policies = (await queries.fetchQuery(policiesQuery)).filter(isHolding);
  const reached = groups.filter(
    ({ effect, project_id }) => effect === "goes_on" && policies.some(({ projects }) => reaches(projects, project_id)),
  );
  const read = await Promise.all(reached.slice(0, mostChecked).map((group) => queries.fetchQuery(groupQuery(keyOf(group)))));
  return [...new Set(read.flatMap(({ body }) => holdersOf(policies, body).map(({ name }) => name)))];
}

/** The history's words for a promotion. */
const promotion = /approved|^Promoted|cut short/i;

/** `seen` is the rollout as the person saw it when they chose the verb. */
export async function askToSteer(
  seen: Rollout,
  { verb, done, overrides }: Meaning,
  chosen: { full?: true; through_pause?: true },
): Promise<Question> {
  const path = { id: seen.id };
  const forced = forcing({ override: overrides });
  const previewing = body(api.POST(`/v1/rollouts/{id}/${verb}/plan`, { params: { path }, body: { ...chosen, ...forced } }));
  // The history is read after the preview, so that it has whatever the preview has gone by.
  await Promise.allSettled([previewing]);
  const { history = [] } = await body(api.GET("/v1/rollouts/{id}", { params: { path, query: { summary: true } } }));
  const events = history.map((entry) => ({ id: entry.time + entry.message, text: `${entry.message} (${actorOf(entry)})` }));
  const isNew = ({ time }: { time: string }) => !seen.history?.some((entry) => entry.time === time);
  const given = verb === "promote" && history.find((entry) => isNew(entry) && entry.actor !== "migd" && promotion.test(entry.message));
  if (given) {
    const view = (
      <Notice tone="good" title="Already approved" role="status">
        <Attribution verb="Promoted" by={{ reason: "", ...given }} />
        <p>Promoting again would open the next gate, so it is not offered here.</p>
      </Notice>
    );
    return { view, gist: ["Already approved"], events };
  }

  const { message, groups, plan_token } = await previewing;
  const effects = groups.map(steered);
  const vms = sum(groups.map((group) => group.vms));
  const back = groups.filter(({ effect }) => effect === "goes_back").length;
  const idle = message === "Nothing changes.";
  const overridden = overrides || history.some((entry) => entry.message.startsWith("Overrides"));
  const holders = overridden ? [] : await holdersAmong(groups);
  const paused = groups.filter((group) => group.message.startsWith("It is paused, and moves only")).length;
  const waiting = [
    ...(holders.length > 0 ? [`The next step waits for the policy ${holders.join(" and ")}`] : []),
    ...(paused > 0 ? [`It waits for a pause to end in ${count(paused, "group")}`] : []),
  ];
  const send = async (reason: string) => {
    const options = { ...chosen, force: forced.force };
    await body(api.POST(`/v1/rollouts/{id}/${verb}`, { params: { path, query: { plan_token, reason } }, body: options }));
    return { message: [done, ...waiting].join(". "), caveat: waiting.length > 0 };
  };
  return {
    view: (
      <>
        <Notice tone={idle ? "idle" : vms > 0 ? "warn" : "good"} title={idle ? "This would change nothing" : atStake(vms)} role="status">
          {(verb === "rollback" || verb === "abort") && (
            <p>
              {number(back)} of {count(groups.length, "group")} {back === 1 ? "goes" : "go"} back.
            </p>
          )}
          {!idle && (
            <p>
              The history will say <q>{message}</q>
            </p>
          )}
        </Notice>
        {waiting.map((title) => (
          <Notice key={title} tone="warn" title={title} role="status" />
        ))}
        <Effects effects={groups.map(withStanding)} />
      </>
    ),
    gist: [message, ...gistOfEffects(effects)],
    events,
    offers: groups.some((group) => group.message.startsWith("It is paused")) ? ["through_pause"] : [],
    harmful: back > 0 || overrides,
    overrides,
    send: idle ? undefined : send,
  };
}

function planned(group: RolloutGroup): Effect {
  const warnings = [...(group.obstacles ?? []), ...(group.warnings ?? [])];
  if (group.wave === 0) return { group, tone: "idle", outcome: "Left out", details: [besideObstacles(group)], warnings };
  const move = `${count(group.vms.total, "VM")}, from ${lastPart(group.from)} to ${lastPart(group.to)}`;
  return { group, tone: "busy", outcome: `Wave ${group.wave}`, details: [move], warnings };
}

export const StartObstacles = ({ plan }: { plan: RolloutPlan }) => (
  <>
    <Warnings warnings={plan.warnings} />
    {plan.error && (
      <Notice tone="bad" title={sentence(reword(plan.error.message))} role="alert">
        <RefusedBy error={plan.error} />
      </Notice>
    )}
  </>
);

export async function askToStart(wish: RolloutBody, given: Given = {}): Promise<Question & { plan: RolloutPlan; size: string }> {
  const forced = forcing(given);
  const plan = await body(api.POST("/v1/rollouts/plan", { body: { ...wish, ...forced } }));
  const warnings = plan.groups.flatMap((group) => group.warnings ?? []);
  const held = warnings.filter((text) => text.startsWith("its steps wait")).length;
  const waits = held > 0 && `It waits for a window or a freeze in ${count(held, "group")}`;
  const moving = plan.groups.filter((group) => group.wave > 0);
  const size = `${count(moving.length, "group")} in ${count(plan.waves.length, "wave")}`;
  const harm = atStake(sum(moving.map(({ vms }) => vms.total)));
  const effects = plan.groups.map(planned);
  const send = async (reason: string) => {
    const rollout = await body(
      api.POST("/v1/rollouts", { params: { query: { plan_token: plan.plan_token, reason } }, body: { ...wish, force: forced.force } }),
    );
    location.assign(`#/rollouts/${rollout.id}`);
    return waits ? { message: `The rollout has started. ${waits}`, caveat: true } : { message: "The rollout has started" };
  };
  return {
    plan,
    size,
    view: (
      <>
        <Notice tone="warn" title={harm} role="status">
          <p>It goes step by step through {size}.</p>
          {waits && <p>{waits}, and then goes on by itself.</p>}
        </Notice>
        <StartObstacles plan={plan} />
        <Effects effects={effects} />
      </>
    ),
    gist: [harm, ...gistOfEffects(effects)],
    offers: waits ? ["override"] : [],
    overrides: passesPolicy(warnings),
    harmful: true,
    send: plan.error || moving.length === 0 ? undefined : send,
  };
}
