package login

import "time"

// allowance is a burst of wrong guesses, and after that one every so often.
type allowance struct {
	burst int
	every time.Duration
}

// debt is what a source or a name has used of its allowance, as the time that it
// takes to earn back.
type debt struct {
	allowance
	until   time.Time // when the wrong guesses are paid for
	pending int       // guesses being checked, which count as wrong meanwhile
}

func debtOf[Key comparable](debts *recent[Key, *debt], key Key, a allowance) *debt {
	d := debts.get(key)
	if d == nil {
		d = &debt{allowance: a}
		debts.put(key, d)
	}
	return d
}

func (d *debt) owed(now time.Time) time.Duration {
	return max(0, d.until.Sub(now)) + time.Duration(d.pending)*d.every
}

// excess is how much must be paid off before one more guess fits.
func (d *debt) excess(now time.Time) time.Duration {
	return d.owed(now) - time.Duration(d.burst-1)*d.every
}

// certain returns the debt as it would be if every guess that is being checked were right.
func (d *debt) certain() *debt { return &debt{allowance: d.allowance, until: d.until} }

func (d *debt) charge(now time.Time) { d.until = now.Add(max(0, d.until.Sub(now)) + d.every) }
