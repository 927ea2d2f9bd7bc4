package openings

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestANameIsHeldOnlyForItsOwnersSuccessor(t *testing.T) {
	access := target.New(keys.NewSecret(), target.Lifetime{})
	o := opening{wire.Opening{Name: "notes", Target: access.ID, Read: access.Read}, "alice"}
	for what, c := range map[string]struct {
		phase    target.Phase
		rotating bool
		heir     keys.Domain
		final    keys.Hash
		since    time.Duration
		want     status
	}{
		"open":                      {phase: target.Open, want: standing},
		"closed for good":           {phase: target.Closed, want: over},
		"waiting for homes":         {phase: target.Closed, rotating: true, since: 100 * grace, want: held},
		"just succeeded":            {phase: target.Closed, rotating: true, final: keys.Hash{1}, want: held},
		"succeeded, and left so":    {phase: target.Closed, rotating: true, final: keys.Hash{1}, since: grace, want: over},
		"transferred":               {phase: target.Closed, rotating: true, final: keys.Hash{1}, heir: "b.example", want: over},
		"destroyed while it waited": {phase: target.Destroyed, rotating: true, want: over},
	} {
		title := check.Must(access.SealTitle(target.Title{Name: o.Name, Kind: target.Blog, Rotating: c.rotating, Heir: c.heir}))(t)
		charter := target.Charter{Descriptor: access.Descriptor}
		charter.Policy.Terms = target.Terms{Audience: target.Anyone, Phase: c.phase, Final: c.final, Title: title}
		const amended tism.Time = 1
		_, got := Board{
			Now:     amended.Add(c.since),
			Target:  func(target.ID) (*target.Charter, keys.Name) { return &charter, o.Account },
			Amended: func(target.ID) tism.Time { return amended },
		}.status(o)
		check.Equal(t, what, got, c.want)
	}
}
