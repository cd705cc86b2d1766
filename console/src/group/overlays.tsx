import { CalendarClock, Hourglass, Scaling, Unplug } from "lucide-preact";
import { useMayOverride } from "../api/rights";
import { reword, when } from "../api/wording";
import { useHolders, Waits } from "../policy/hold";
import { PolicyLink } from "../policy/link";
import { Notice } from "../ui/notice";
import { Attribution } from "../ui/time";
import { count, sentence } from "../words";
import { type Offer, VerbButtons } from "./actions";
import { isAutoscaled } from "./traits";

const rollbackGoes = "A rollback to a template that its VMs have run needs no override, and may replace them.";

/** What lies over the spec for a while. The group's phase shows none of it. */
export function Overlays({ group, choose }: Offer) {
  const { waits, scaled, drained, expiry } = group.status;
  const holders = useHolders(group);
  const overriding = useMayOverride([group]) ? (
    <p>As an admin, you can override that when you confirm a write. {rollbackGoes}</p>
  ) : (
    <p>Until then, only an admin of the whole project can restart, replace, park or delete its VMs. {rollbackGoes}</p>
  );
  return (
    <>
      {waits ? (
        <Waits hold={waits} subject="A change">
          {overriding}
        </Waits>
      ) : (
        holders.length > 0 && (
          <Notice tone="idle" icon={CalendarClock} title="Its VMs may not be disturbed now">
            {holders.map(({ name, status: { next_times } }) =>
              next_times.slice(0, 1).map(({ event, time }) => (
                <p key={name}>
                  The policy <PolicyLink name={name} /> {event} on {when(time)}.
                </p>
              )),
            )}
            {overriding}
          </Notice>
        )
      )}
      {scaled && (
        <Notice
          tone="busy"
          icon={Scaling}
          title={`Scaled to ${isAutoscaled(group) ? "at least " : ""}${count(scaled.size, "VM")} until ${when(scaled.end_time)}`}
        >
          <Attribution verb="Scaled" by={scaled} />
          <VerbButtons group={group} choose={choose} place="scale" />
        </Notice>
      )}
      {drained && (
        <Notice tone="warn" icon={Unplug} title="Drained: its load balancers send it no traffic">
          <Attribution verb="Drained" by={drained} />
          <VerbButtons group={group} choose={choose} place="drain" />
        </Notice>
      )}
      {expiry && (
        <Notice
          tone={expiry.delete_time ? "bad" : "idle"}
          icon={Hourglass}
          title={expiry.delete_time ? "It is about to expire" : "It has a time to expire"}
        >
          <p>{sentence(reword(expiry.message))}</p>
        </Notice>
      )}
    </>
  );
}
