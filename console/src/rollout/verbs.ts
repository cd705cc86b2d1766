import { FastForward, type LucideIcon, OctagonX, Pause, Play, ShieldOff, Undo2 } from "lucide-preact";
import type { Rollout } from "../api/types";

export type Meaning = {
  /** The last part of the route. */
  verb: "pause" | "resume" | "rollback" | "abort" | "promote";
  name: string;
  icon: LucideIcon;
  fits: (rollout: Rollout, now: number) => boolean;
  /** What it is for. What it does to each group is for the server's preview to say. */
  purpose: string;
  done: string;
  /** It passes windows and freezes, which takes an admin and a reason. */
  overrides?: true;
};

const advancing = ({ state }: Rollout) => state === "running" || state === "awaiting_approval";
const waitsForPause = ({ stalled }: Rollout) => stalled?.code === "paused";
/** A group still counts as baking once its time is up, until its checks have answered. */
const hasBakeLeft = ({ groups = [] }: Rollout, now: number) =>
  groups.some(({ state, bake_end_time }) => state === "baking" && !!bake_end_time && Date.parse(bake_end_time) > now);

export const verbs: Meaning[] = [
  {
    verb: "pause",
    name: "Pause",
    icon: Pause,
    fits: advancing,
    purpose: "No step starts and none is judged. Compute finishes the steps that it has been given.",
    done: "Paused",
  },
  {
    verb: "resume",
    name: "Resume",
    icon: Play,
    fits: ({ state }) => state === "paused",
    purpose: "The rollout goes on, and its deadlines start again.",
    done: "Resumed",
  },
  {
    verb: "resume",
    overrides: true,
    name: "Override the policy",
    icon: ShieldOff,
    fits: (rollout) => advancing(rollout) && (!!rollout.waits || ["outside_window", "frozen"].includes(rollout.stalled?.code ?? "")),
    purpose: "The rollout passes the windows and freezes that there are now, until it ends.",
    done: "The rollout goes on",
  },
  {
    verb: "rollback",
    name: "Roll back",
    icon: Undo2,
    fits(rollout) {
      if (rollout.end_time) return !!(rollout.counts.updated || rollout.counts.stuck);
      return rollout.state !== "rolling_back" || waitsForPause(rollout);
    },
    purpose: "The groups that still have this rollout's change get back what they had.",
    done: "The rollout is turned back",
  },
  {
    verb: "abort",
    name: "Abort",
    icon: OctagonX,
    fits: (rollout) => advancing(rollout) || rollout.state === "paused",
    purpose: "The rollout stops. Groups that are part of the way go back, and updated groups stay as they are.",
    done: "Aborting",
  },
  {
    verb: "promote",
    name: "Promote",
    icon: FastForward,
    fits: (rollout) => rollout.state === "awaiting_approval" || (rollout.state === "running" && !!rollout.counts.awaiting_approval),
    purpose: "This gives the approval that the rollout waits for. The new VMs must still be healthy.",
    done: "Promoted",
  },
  {
    verb: "promote",
    name: "End the bake",
    icon: FastForward,
    fits: (rollout, now) =>
      rollout.state === "running" && hasBakeLeft(rollout, now) && !rollout.counts.awaiting_approval && !waitsForPause(rollout),
    purpose: "This cuts the bakes under way short. The new VMs must still be healthy.",
    done: "The bake is cut short",
  },
];
