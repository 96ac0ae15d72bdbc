import { symmetricPredicates } from "../models/agent/ledger-variants.ts";
import { ANY_GROUPING } from "../models/caveats.ts";
import { always, asSentences, itemized, type Property } from "./define.ts";
import { noDispatchAfterCancel } from "./no-dispatch-after-cancel.ts";
import { noEffectAfterCancel } from "./no-effect-after-cancel.ts";

export const strictParts = [noDispatchAfterCancel, noEffectAfterCancel];

const invariant = always("strict-compliance", (view) => strictParts.every((part) => part.predicate(view)), {
  description: "Neither a request nor an effect comes after the cancel.",
});
symmetricPredicates.add(invariant.predicate);

export const strictCompliance: Property = {
  ...itemized(invariant, {
    list: (view) =>
      strictParts.flatMap(
        ({ name, complaints }) => complaints?.list(view).map((own) => ({ ...own, part: name })) ?? [],
      ),
    tell: asSentences,
  }),
  needs: ["cancellable", "dispatch", ANY_GROUPING],
};
