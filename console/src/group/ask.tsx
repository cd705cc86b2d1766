import type { ComponentChildren } from "preact";
import { api, body, groupPath, Refusal } from "../api/client";
import { pauseOf } from "../api/reads";
import type { Group, Key, Operation, Pause, Plan } from "../api/types";
import { gistOf, isHarmful } from "../confirm/harm";
import { PlanView } from "../confirm/plan";
import { namedIn, passesPolicy, type Question, type Receipt } from "../confirm/question";
import { untilOf } from "../policy/hold";
import { RefusedBy } from "../policy/link";
import { Notice, Warnings } from "../ui/notice";
import { Attribution } from "../ui/time";
import { actorOf, capital, plain, sentence } from "../words";
import { pausedWords } from "./traits";

/** A write to one group, with its preview. */
export type Command = {
  path: Key;
  preview: () => Promise<Plan>;
  /** The same preview with force, if the write takes that. */
  previewForced?: () => Promise<unknown>;
  write: (query: { plan_token: string; reason: string }) => Promise<Operation>;
  /** Said once the write is taken. */
  done: string;
  /** Says that the write would change nothing. */
  idle?: (plan: Plan, group?: Group) => boolean;
  /** The words on the button, if the server takes the write although its plan fails. */
  anyway?: string;
  /** The words on the button, if the write is worth making while Compute cannot be read. By default `anyway`. */
  blindly?: string;
  /** The write is stored, and waits behind a pause or for the group to be unparked. */
  waits?: { forPause: boolean; forUnpark: boolean };
  /** Says that the changes are only the whole spec, coming or going. */
  noDiff?: (group?: Group) => boolean;
  /** Shown with the plan. */
  more?: (plan: Plan) => ComponentChildren | Promise<ComponentChildren>;
};

/** A write with one of these errors is refused, or stops before it does anything, until it has a consent. */
const safeguards = ["would_lose_data", "would_stop_serving"];

export async function askAbout(command: Command): Promise<Question> {
  const { path, anyway, blindly = anyway, waits } = command;
  let plan: Plan;
  try {
    plan = await command.preview();
  } catch (error) {
    if (error instanceof Refusal && error.token && blindly) return { ...withoutCompute(command, error, error.token), verb: blindly };
    throw error;
  }
  // The token binds whether the group is paused or parked, so what is read after the plan still holds at the write.
  const [group, events, more] = await Promise.all([readGroup(path), readEvents(path), command.more?.(plan)]);
  // Labels and management take effect as they are stored.
  const forCompute = plan.actions.length > 0 || plan.changes.some(({ field }) => field.startsWith("spec"));
  const pause = forCompute && waits?.forPause ? (group ? group.status.paused : await pauseOf(path.project)) : undefined;
  const parked = forCompute && waits?.forUnpark && !!group?.status.parked;
  // A parked group has VMs only if someone has started them by hand. What a plan does to those does not wait.
  const despiteParking = parked && !pause && plan.disruption !== "none";
  const delay = pause ? "until the pause has ended" : parked && !despiteParking ? "until the group is unparked" : "";
  const held = plan.waits && `${untilOf(plan.waits)}, for the policy ${plan.waits.policy}`;
  const waiting = [...(held ? [`What disturbs VMs waits ${held}`] : []), ...(waits && group ? setAside(plan, group) : [])];
  const idle = command.idle?.(plan, group);
  const refused = !!plan.error && (!anyway || !!plan.error.policy || (!!waits && safeguards.includes(plan.error.code)));
  const receipt: Receipt = plan.error
    ? { message: `${waits ? "Stored" : command.done}, but ${waits ? "it" : "its plan"} will fail as things stand`, caveat: true }
    : delay
      ? { message: `Stored. It waits ${delay}`, caveat: true }
      : waiting.length > 0
        ? { message: `Stored. ${waiting.join(". ")}`, caveat: true }
        : { message: command.done };
  const send = (reason: string) => command.write({ plan_token: plan.plan_token, reason }).then(() => receipt);
  const warned = plan.warnings.map(({ detail }) => detail);
  // A write that would keep what a rollout has set is not refused, so only a warning names force.
  const advisesForce = warned.some((text) => namedIn(text).includes("force"));
  const barred = advisesForce ? await policyAgainstForce(command) : undefined;
  const unforcible = barred && <Unforcible refusal={barred} />;
  return {
    view: idle ? (
      <>
        <Notice tone="idle" title="This would change nothing" role="status" />
        <Warnings warnings={plan.warnings} />
        {unforcible}
      </>
    ) : (
      <PlanView plan={plan} noDiff={command.noDiff?.(group)}>
        {delay && <Delay delay={delay} pause={pause} />}
        {despiteParking && (
          <Notice tone="warn" title="The group stays parked, and this does not wait for it to be unparked" role="status" />
        )}
        {unforcible}
        {more}
      </PlanView>
    ),
    gist: [...gistOf(plan), ...(delay ? [`Waits ${delay}`] : []), ...waiting],
    events,
    offers: [
      ...namedIn(plan.error?.message),
      ...(advisesForce && !barred ? (["force"] as const) : []),
      ...(pause ? (["through_pause"] as const) : []),
      ...(held ? (["override"] as const) : []),
    ],
    overrides: passesPolicy(warned),
    harmful: isHarmful(plan),
    verb: plan.error ? anyway : undefined,
    send: idle || refused ? undefined : send,
  };
}

/** Any other refusal is left to the forced question, where a further consent may lift it. */
const policyAgainstForce = ({ previewForced }: Command) =>
  previewForced?.().then(
    () => undefined,
    (refusal: Refusal) => (refusal.policy ? refusal : undefined),
  );

const Unforcible = ({ refusal }: { refusal: Refusal }) => (
  <Notice tone="warn" title="A policy would refuse to force it" role="status">
    <p>{sentence(refusal.message)}</p>
    <RefusedBy error={refusal} />
  </Notice>
);

/** The changes that a scale or a drain lies over. */
function setAside({ changes }: Plan, { status: { scaled, drained } }: Group): string[] {
  const size = changes.some(({ field, to }) => {
    if (!scaled) return false;
    // A scale raises the maximum only as far as its own size.
    if (field === "spec.autoscaler_config.max_replicas") return Number(to) < scaled.size;
    return /^spec\.(target_size|autoscaler_config(\.min_replicas)?)$/.test(field) && to !== scaled.size;
  });
  const traffic = drained && changes.some(({ field }) => field.startsWith("spec.backends"));
  return [
    ...(size ? ["The new size waits until the scale has ended"] : []),
    ...(traffic ? ["What changes its traffic waits until the group is undrained"] : []),
  ];
}

const Delay = ({ delay, pause }: { delay: string; pause?: Pause | null }) => (
  <Notice tone="warn" title={`This is stored, and waits ${delay}`} role="status">
    {pause ? (
      <Attribution verb={pausedWords[pause.scope]} by={pause} />
    ) : (
      <p>The group stays parked. The VMs that it gets back will have this change.</p>
    )}
  </Notice>
);

/** In an outage of Compute a fix must still be possible. The token then binds the stored group, and no VMs. */
function withoutCompute({ write }: Command, { message }: Refusal, plan_token: string): Question {
  const title = "Compute cannot be read, so there is no plan";
  return {
    view: (
      <Notice tone="bad" title={title} role="alert">
        <p>{capital(message)}</p>
        <p>If you go ahead, nothing limits how many VMs this disturbs.</p>
      </Notice>
    ),
    gist: [title],
    harmful: true,
    send: (reason) => write({ plan_token, reason }).then(() => ({ message: "Stored. It waits until Compute answers", caveat: true })),
  };
}

const readGroup = (path: Key) =>
  body(api.GET(groupPath, { params: { path } })).catch((error: Refusal) => (error.status === 404 ? undefined : Promise.reject(error)));

async function readEvents(path: Key) {
  const { operations } = await body(api.GET("/v1/operations", { params: { query: { ...path, page_size: 5 } } }));
  return operations.map(({ id, kind, reason, ...by }) => ({ id, text: `${plain(kind)} by ${actorOf(by)}${reason && `: “${reason}”`}` }));
}
