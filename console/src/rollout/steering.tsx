import { useContext, useState } from "preact/hooks";
import { Caller, type Scope, useMay, useMayApprove, useMayOverride } from "../api/rights";
import type { Rollout } from "../api/types";
import { Confirm } from "../confirm/dialog";
import { Check } from "../ui/field";
import { useNow } from "../ui/time";
import { askToSteer } from "./ask";
import { titleOf } from "./progress";
import { useScopes } from "./scopes";
import { type Meaning, verbs } from "./verbs";

/** The rollout is as it was when the button was pressed. */
type Chosen = { meaning: Meaning; rollout: Rollout };

export function Steering({ rollout }: { rollout: Rollout }) {
  const may = useMay();
  const { actor } = useContext(Caller);
  const needsAnother = rollout.strategy.second_person && actor === (rollout.on_behalf_of ?? rollout.actor);
  const scopes = useScopes(rollout);
  const mayPromote = useMayApprove()(scopes) && !needsAnother;
  const mayOverride = useMayOverride(rollout.projects);
  const allowed = ({ verb, overrides }: Meaning) =>
    overrides ? mayOverride : verb === "promote" ? mayPromote : may("operator", ...scopes);
  const now = useNow(1000);
  const [chosen, choose] = useState<Chosen>();
  return (
    <>
      {verbs
        .filter((meaning) => meaning.fits(rollout, now) && allowed(meaning))
        .map((meaning) => (
          <button
            key={meaning.name}
            type="button"
            class={meaning.name === "Promote" ? "button primary" : "button"}
            onClick={() => choose({ meaning, rollout })}
          >
            <meaning.icon /> {meaning.name}
          </button>
        ))}
      {chosen && <Steer {...chosen} scopes={scopes} close={() => choose(undefined)} />}
    </>
  );
}

function Steer({ rollout, meaning, scopes, close }: Chosen & { scopes: Scope[]; close: () => void }) {
  const may = useMay();
  const [full, setFull] = useState(false);
  const { verb, name, purpose } = meaning;
  return (
    <Confirm
      title={`${name}: rollout of ${titleOf(rollout)}`}
      note={purpose}
      verb={name}
      ask={({ through_pause }) => askToSteer(rollout, meaning, { full: full || undefined, through_pause })}
      options={full}
      takes={{ consents: verb === "rollback" ? ["through_pause"] : [], on: scopes }}
      close={close}
    >
      {verb === "promote" && may("editor", ...scopes) && (
        <Check label="Go all the way" hint="This passes over every later bake and approval too." value={full} set={setFull} />
      )}
    </Confirm>
  );
}
