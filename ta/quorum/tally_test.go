package quorum_test

import (
	"math/rand/v2"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const a, b, c keys.Domain = "a.example", "b.example", "c.example"

func TestVerdictsInAnyOrder(t *testing.T) {
	room := sample.NewTarget(a, tism.Keep, target.Lifetime{})
	alone := new(room.Charter)
	three := room.Amend(func(terms *target.Terms) { terms.Mirrors, terms.Quorum = []keys.Domain{b, c}, 2 })
	closed := room.Amend(sample.Close)
	says := func(home keys.Domain, refusal error, charter *target.Charter) quorum.Answer {
		return quorum.Answer{Home: home, Refusal: refusal, Charter: charter}
	}
	down, random := wire.Unavailable.Errorf("down"), rand.New(rand.NewPCG(1, 2))
	for name, row := range map[string]struct {
		answers []quorum.Answer
		status  wire.Status
		why     wire.Kind
	}{
		"two of three":            {[]quorum.Answer{says(a, down, nil), says(b, nil, three), says(c, nil, three)}, wire.Delivered, ""},
		"one receipt twice":       {[]quorum.Answer{says(a, nil, three), says(a, nil, three), says(b, down, nil)}, wire.Queued, ""},
		"a receipt from no home":  {[]quorum.Answer{says(a, nil, three), says("x.example", nil, three)}, wire.Queued, ""},
		"an old policy replayed":  {[]quorum.Answer{says(a, nil, alone), says(b, wire.Full.Errorf("no"), three), says(c, down, nil)}, wire.Queued, ""},
		"a policy withheld":       {[]quorum.Answer{says(a, nil, nil), says(b, down, nil), says(c, down, nil)}, wire.Queued, ""},
		"one false refusal":       {[]quorum.Answer{says(a, wire.Closed.Errorf("no"), nil), says(b, nil, three), says(c, down, nil)}, wire.Queued, ""},
		"homes not yet told":      {[]quorum.Answer{says(a, nil, three), says(b, wire.NotFound.Errorf("no"), nil), says(c, wire.NotFound.Errorf("no"), nil)}, wire.Queued, ""},
		"two refusals":            {[]quorum.Answer{says(a, wire.TooLarge.Errorf("no"), three), says(b, wire.TooLarge.Errorf("no"), three)}, wire.Failed, wire.TooLarge},
		"closed, with two down":   {[]quorum.Answer{says(a, wire.Closed.Errorf("no"), closed), says(b, down, nil), says(c, down, nil)}, wire.Failed, wire.Closed},
		"taken before the close":  {[]quorum.Answer{says(a, wire.Closed.Errorf("no"), closed), says(b, nil, closed), says(c, nil, closed)}, wire.Delivered, ""},
		"nobody knows the target": {[]quorum.Answer{says(a, wire.NotFound.Errorf("no"), nil), says(b, wire.NotFound.Errorf("no"), nil), says(c, wire.NotFound.Errorf("no"), nil)}, wire.Failed, wire.NotFound},
	} {
		for range 30 {
			random.Shuffle(len(row.answers), func(i, j int) { row.answers[i], row.answers[j] = row.answers[j], row.answers[i] })
			tally, status, why := quorum.New([]keys.Domain{a, b, c}, false, 1), wire.Queued, wire.Kind("")
			for _, answer := range row.answers {
				if !status.Settled() {
					tally.Record(answer, 1, 2)
					var reason *wire.Error
					if status, reason = tally.Verdict(1); reason != nil {
						why = reason.Kind
					}
				}
			}
			if status != row.status || why != row.why {
				t.Fatalf("%s: %s (%s) after %v, want %s (%s)", name, status, why, row.answers, row.status, row.why)
			}
		}
	}
}
