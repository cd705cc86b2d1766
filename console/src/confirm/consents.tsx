import { useQuery } from "@tanstack/preact-query";
import { fleetPauseQuery } from "../api/reads";
import { type Scope, useMay, useMayOverride } from "../api/rights";
import { Check } from "../ui/field";
import type { Consent, Given } from "./question";

type Words = { label: string; hint: string };

/** The consents that a call takes, and what the caller needs the role on. */
export type Takes = { consents: Consent[]; on: Scope[]; words?: Partial<Record<Consent, Words>> };

const usual: Record<Consent, Words> = {
  allow_data_loss: { label: "Allow the loss of data", hint: "What is listed above is deleted, or no longer kept." },
  force: { label: "Force it", hint: "This overrules the refusal or the warning. The plan then shows what happens." },
  through_pause: { label: "Go back through the pause", hint: "The pause stays, and everything else goes on waiting." },
  override: { label: "Override the policy", hint: "This forces the write, and it goes ahead now. You must give a reason." },
};

type Props = { takes: Takes; offered: Consent[]; given: Given; set: (given: Given) => void };

export function Consents({ takes: { consents, on, words }, offered, given, set }: Props) {
  const may = useMay();
  const allPaused = !!useQuery(fleetPauseQuery).data?.paused;
  const lacks: Record<Consent, string | false> = {
    allow_data_loss: !may("editor", ...on) && "Only an editor can allow the loss of data.",
    force: false,
    through_pause: allPaused && !may("admin", "*") && "All of migd is paused, so only an admin can go back through the pause.",
    override: !useMayOverride(on) && "Only an admin of the whole project can override the policy.",
  };
  return (
    <>
      {consents
        .filter((consent) => given[consent] || offered.includes(consent))
        .map((consent) =>
          lacks[consent] ? (
            <p key={consent}>{lacks[consent]}</p>
          ) : (
            <Check
              key={consent}
              {...(words?.[consent] ?? usual[consent])}
              value={!!given[consent]}
              set={(ticked) => set({ ...given, [consent]: ticked || undefined })}
            />
          ),
        )}
    </>
  );
}
