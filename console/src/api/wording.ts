// The server words its advice for callers of the API. Here it is put in the words of the console's forms and buttons.

/** A JSON pointer, as the field is written in a spec. */
export const fieldOf = (pointer: string) => pointer.slice(1).replaceAll("/", ".").replaceAll("~1", "/").replaceAll("~0", "~");

const phrases: [RegExp, string][] = [
  [/give the command( again, or reconcile,)? with allow_data_loss/g, "allow the loss of data when you confirm"],
  [/reconcile with allow_data_loss/g, "Reconcile, with the loss of data allowed,"],
  [/An admin can override that with force and a reason/g, "An admin of the project can override that"],
  [/bring the manifest into line with the group, or write with force to overrule it/g, "leave that as it is, or force it"],
  [/ship it with `migctl apply --rollout` \(POST \/v1\/rollouts\), or use rollback to return/g, "start a rollout, or roll back"],
  [/(write with|use) force/g, "force it"],
  [/leave them out with skip_blocked/g, "tick “Leave out groups that cannot take part”"],
  [/; promote with full to pass over those to come/g, ""],
  [/roll back with whole_spec/g, "tick “Restore the whole spec”"],
  [/name a generation to go to/g, "choose a generation to go back to"],
  [/; GET \/v1\/groups takes the same selector, project and location/g, "; check the label selector and the project"],
  [/; GET \/v1\/whoami shows its grants/g, "; ask whoever runs migd for a grant"],
  [/; GET \/v1\/\S+ lists [^.;]*/g, ""],
  [/POST \/v1\/\S*resume first/g, "end that pause first"],
  [/POST \/v1\/\S*resume lets/g, "Ending that pause lets"],
  [/POST \/v1\/\S+\/approve-repairs/g, "approve the repairs on the Fleet page"],
  [/PUT the right ones/g, "edit them"],
  [/; a PUT creates it/g, ""],
  [/a PUT can create it again/g, "it can be made again"],
  [/Wait for it with `migctl rollout watch .*\/abort\)/g, "Wait for its end, or abort it"],
  [/rename the manifest and apply it with --prune, which deletes the old group only once/g, "make a new group, and delete this one once"],
  [/the body has (\d+) faults.*/g, "there are $1 faults"],
  [/; look at a new plan/g, ""],
  [/.*If-None-Match.*/g, "nothing was stored, because a group of this name exists now"],
  [/, or the plan was of another group/g, ""],
  [/the plan was of another request, or of other values in Compute/g, "the values in Compute are no longer those of the plan"],
  [/, which GET \/v1\/whoami shows,/g, ","],
  [/reconcile makes it again, and release forgets it/g, "Reconcile makes it again, and the command “migctl release” forgets it"],
  [/^no earlier revision that was applied differs/g, "there is nothing to roll back, since no earlier generation that was applied differs"],
  [/a step would break a rule at \/spec\/\S*boot_disk\/image:/g, "the field “New image” is not valid:"],
  [/a step would break a rule at \/spec\/\S*instance_template:/g, "the field “New template” is not valid:"],
  [/or give a batch of/g, "or give migctl a batch of"],
  [/\baccept-drift\b/g, "Accept drift"],
  [/\bapply-updates\b/g, "Apply updates"],
];

const minute = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

/** A time to come, in the reader's zone. */
export const when = (time: string) => minute.format(new Date(time));

const spokenTime = /(?<=\b(?:until|at) )\d{4}-\d\d-\d\dT[\d:]{8}(?:Z|[+-]\d\d:\d\d)/g;

export const reword = (sentence: string) =>
  phrases
    .reduce((text, [phrase, words]) => text.replace(phrase, words), sentence)
    .replace(/^\/[\w/~.-]+(?=: )/, fieldOf)
    .replace(/(?<=break a rule at )\/[\w/~.-]+/g, fieldOf)
    .replace(spokenTime, (time) => (Number.isNaN(Date.parse(time)) ? time : when(time)));
