import type { ComponentChildren } from "preact";
import type { Disruption, Plan } from "../api/types";
import { Waits } from "../policy/hold";
import { RefusedBy } from "../policy/link";
import type { Tone } from "../ui/badge";
import { Changes, DriftTable } from "../ui/changes";
import { Notice, Quoted, Warnings } from "../ui/notice";
import { capital, count } from "../words";
import { harmsOf, losesData, lossesOf, reachOf } from "./harm";

const tones: Record<Disruption, Tone> = { none: "good", refresh: "busy", restart: "warn", replace: "warn", remove: "bad" };

const saidAbove = "what would disturb VMs waits";

/** Data comes first, since nothing else is beyond repair. The children stand after the harm, and before the details. */
export function PlanView({ plan, noDiff, children }: { plan: Plan; noDiff?: boolean; children?: ComponentChildren }) {
  const losses = lossesOf(plan);
  const [worst = "", ...harms] = harmsOf(plan);
  return (
    <>
      {losses.length > 0 && (
        <Notice
          tone={losesData(plan) ? "bad" : "warn"}
          title={losesData(plan) ? "Data would be lost" : "Some state is let go"}
          role="alert"
        >
          {losses.map((loss) => (
            <p key={loss}>{loss}.</p>
          ))}
        </Notice>
      )}
      {(!plan.error || plan.actions.length > 0) && (
        <Notice tone={plan.unserved?.length ? "bad" : tones[plan.disruption]} title={worst} role="status">
          {harms.map((harm) => (
            <p key={harm}>{harm}.</p>
          ))}
        </Notice>
      )}
      {plan.waits && <Waits hold={plan.waits} subject="What disturbs VMs" />}
      <Warnings warnings={plan.warnings.filter(({ detail }) => !detail.startsWith(saidAbove))} />
      {plan.error && (
        <Notice tone="bad" title="This would fail" role="alert">
          <Quoted error={plan.error} />
          <RefusedBy error={plan.error} />
        </Notice>
      )}
      {children}
      {!noDiff && <Changes changes={plan.changes} />}
      {plan.actions.length > 0 && <Calls actions={plan.actions} />}
      {!!plan.drift?.length && (
        <>
          <h3>Drift that stays</h3>
          <DriftTable drift={plan.drift} />
        </>
      )}
    </>
  );
}

function Calls({ actions }: Pick<Plan, "actions">) {
  return (
    <>
      <h3>{count(actions.length, "call")} to Compute</h3>
      <ol class="calls">
        {actions.map((action) => (
          <li key={action.call + action.resource + action.reason}>
            <p>
              <code>{action.call}</code>{" "}
              {reachOf(action).map(
                ({ disruption, vms }) =>
                  disruption !== "none" && (
                    <span key={disruption} class={`badge ${tones[disruption]}`}>
                      {capital(disruption)}: {count(vms, "VM")}
                    </span>
                  ),
              )}
            </p>
            <p class="muted">{capital(action.reason)}</p>
          </li>
        ))}
      </ol>
    </>
  );
}
