package ta_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestAnEndedTargetBouncesWithTheReason(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	a, b, poster := users[0], users[1], users[2]
	for _, homes := range [][]*user{{a}, {a, b}, {b}} {
		for reason, kind := range map[string]wire.Kind{"closed": wire.Closed, "destroyed": wire.Closed, "expired": wire.Expired} {
			room := sample.NewTarget(a.domain(), tism.Keep, target.Lifetime{Expires: a.now().Add(time.Hour)})
			call(a.client, wire.Enact, wire.EnactRequest{Charter: room.Charter, Claim: check.Sure(room.Claim(a.Address))})
			a.amend(room, homedAt(len(homes), homes...))
			switch reason {
			case "closed":
				a.amend(room, sample.Close)
			case "destroyed":
				a.amend(room, sample.Destroy)
			default:
				for _, u := range users {
					u.server.Advance(2 * time.Hour)
				}
			}
			// Each names the first home alone, as an old invite does.
			for _, u := range users {
				what := fmt.Sprintf("%s, at %v, from %s", reason, room.Charter.Policy.Homes(), u.domain())
				outcome := u.settled(u.submitAt(u.Note(room, u.now()), a.domain()))
				sample.Equal(t, what, sample.KindOf(outcome.Reason), kind)
				sample.Equal(t, what+", in words", strings.Contains(outcome.Reason.Error(), reason), true)
			}
		}
	}
	sample.Equal(t, "posts left in the queue", len(tatest.Operate(poster.server, wire.Queue, nil)), 0)
}
