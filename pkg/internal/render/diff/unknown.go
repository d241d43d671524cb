package diff

import (
	"fmt"
	"slices"
)

// notCompared lists what may differ unseen.
func (c *Comparison) notCompared(secrets *secrets) []NotCompared {
	list := []NotCompared{}
	for _, fault := range c.before.Faults {
		if !slices.Contains(c.after.Faults, fault) {
			reason := secrets.fault(fault) + " (so what is shown as added may have been there)"
			list = append(list, NotCompared{Side: "before", Reason: reason})
		}
	}
	for _, fault := range c.after.Faults {
		one := NotCompared{Side: "both", Reason: secrets.fault(fault)}
		if !slices.Contains(c.before.Faults, fault) {
			one.Side, one.Reason = "after", one.Reason+" (so what is shown as removed may still be there)"
		}
		list = append(list, one)
	}
	for _, p := range c.pairs {
		if p.owner().Unreached {
			continue
		}
		untouched := p.owner().Untouched && p.definition == nil
		add := func(side string, owner *Owner, reason string) {
			if reason != "" {
				list = append(list, NotCompared{printable(owner.Name), side, reason, owner.Excluded, untouched})
			}
		}
		if before, after := reasonOf(p.before, secrets), reasonOf(p.after, secrets); before == after {
			add("both", p.after, after)
		} else {
			add("before", p.before, before)
			add("after", p.after, after)
		}
	}
	rank := func(n NotCompared) int { return map[bool]int{true: 1}[n.Excluded || n.Untouched] }
	slices.SortStableFunc(list, func(a, b NotCompared) int { return rank(a) - rank(b) })
	return list
}

// mayHideAChange reports whether the change may reach what was not compared.
func (c *Comparison) mayHideAChange(n NotCompared) bool {
	return !n.Excluded && (!n.Untouched || c.Unaccounted())
}

func reasonOf(owner *Owner, secrets *secrets) string {
	if !isUnknown(owner) {
		return ""
	}
	reason := secrets.fault(owner.Unknown[0])
	if more := len(owner.Unknown) - 1; more > 0 {
		reason += fmt.Sprintf(" (and %d more)", more)
	}
	return reason
}
