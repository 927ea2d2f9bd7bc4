package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/ua/steward"
)

const (
	// How many peers are called: of those that are linked, and of those last found in DNS.
	maxLinked, maxFound = 200, 10

	// Others hold back a message that is dated ten minutes ahead.
	clockWarning, clockFailure = time.Minute, 10 * time.Minute

	// Greylisting alone holds mail up for minutes, and the queue gives up after five days.
	queueWarning, queueFailure = 30 * time.Minute, 24 * time.Hour
	maxBacklogs                = 20
)

// reading is one look at another server's clock.
type reading struct {
	// ahead is by how much this machine's is the later one.
	ahead, roundTrip time.Duration
}

// readClock calls as a guest, with a key made for the occasion.
func readClock(ctx context.Context, endpoints []string, key keys.Public, dial relay.Dial) (reading, error) {
	conn, err := wire.Dial(ctx, endpoints, link.Config{ServerKey: key, Signer: keys.NewSecret().Signer(), Lane: link.Guest, Dial: dial})
	if errors.Is(err, context.DeadlineExceeded) {
		return reading{}, errors.New("no answer in time")
	} else if err != nil {
		return reading{}, err
	}
	defer conn.Close()
	start := time.Now()
	theirs, err := wire.Clock.Call(ctx, conn, wire.Nothing{})
	roundTrip := time.Since(start)
	return reading{start.Add(roundTrip / 2).Sub(theirs.Std()), roundTrip}, err
}

// callable returns the peers that are worth a call.
func (s *State) callable() []wire.Peer {
	var linked, found []wire.Peer
	for _, p := range s.Peers {
		switch {
		case p.Blocked || len(p.Endpoints) == 0:
		case p.Linked:
			linked = append(linked, p)
		default:
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b wire.Peer) int { return cmp.Compare(b.Found, a.Found) })
	return slices.Concat(linked[:min(len(linked), maxLinked)], found[:min(len(found), maxFound)])
}

func (e *examination) peers(ctx context.Context) (findings []Finding) {
	if e.State == nil {
		return nil
	}
	type call struct {
		Finding
		clock *reading
	}
	var offsets []time.Duration
	for _, c := range each(e.State.callable(), func(p wire.Peer) call {
		finding, clock := e.peer(ctx, p)
		return call{finding, clock}
	}) {
		if findings = append(findings, c.Finding); c.clock != nil {
			offsets = append(offsets, c.clock.ahead)
		}
	}
	for _, passed := range e.State.Tree.Passed {
		findings = append(findings, check{Peers, "parent " + string(passed.Domain)}.found(Warning, "not joined: %s", passed.Reason).
			mend("check that it runs, and that each of you has added the other's peer link"))
	}
	return append(findings, clock(offsets))
}

func (e *examination) peer(ctx context.Context, p wire.Peer) (Finding, *reading) {
	c, dial, grave := check{Peers, string(p.Domain)}, e.strangers.DialGuarded, Warning
	rekeyed := "if it has a new key, that is taken once its document has it; otherwise tell its operator"
	if p.Linked {
		dial, grave = e.strangers.DialTrusted, Failure
		rekeyed = "ask its operator whether it was made anew, and only then `umsd peer add` its new link"
	}
	r, err := readClock(ctx, p.Ways(), p.Key(), dial)
	switch {
	case errors.Is(err, link.ErrWrongKey):
		return c.found(grave, "it shows another key than %.12s", p.Key()).mend("%s", rekeyed), nil
	case err != nil:
		return c.found(grave, "not reached: %v", err).mend("ask its operator whether it runs and is still at %s, and check that your firewall lets that port out", p.Endpoints[0]), nil
	case p.Stats != nil && p.Stats.BadChunks > 0:
		return c.found(Warning, "it has sent %s", cli.Count(int(p.Stats.BadChunks), "damaged chunk")).mend("ask its operator to run `umsd check`"), &r
	case r.ahead.Abs() >= clockFailure:
		return c.found(Warning, "its clock and this one differ by %s", span(r.ahead)).mend("if this machine's is right, tell its operator"), &r
	}
	return c.found(OK, "it answers with its key, in %d ms", r.roundTrip.Milliseconds()), &r
}

// clock goes by the median, so that a few wrong clocks elsewhere do not count. Of
// two in the middle it takes the one that is nearer to this machine's.
func clock(offsets []time.Duration) Finding {
	const mend = "keep the time by NTP, as with `timedatectl set-ntp true`; if it is right already, tell their operators"
	c := check{Clock, "against peers"}
	if len(offsets) == 0 {
		return c.found(Skipped, "no peer has answered").mend("see that `timedatectl` says the clock is synchronized")
	}
	slices.Sort(offsets)
	offset, upper := offsets[(len(offsets)-1)/2], offsets[len(offsets)/2]
	if upper.Abs() < offset.Abs() {
		offset = upper
	}
	side, others := "ahead of", cli.Count(len(offsets), "peer")
	if offset < 0 {
		side = "behind"
	}
	switch {
	case offset.Abs() >= clockFailure:
		return c.found(Failure, "%s %s %s, which holds up mail", span(offset), side, others).mend(mend)
	case offset.Abs() >= clockWarning:
		return c.found(Warning, "%s %s %s", span(offset), side, others).mend(mend)
	}
	return c.found(OK, "within a minute of %s", others)
}

func (s *State) oldestFirst(a, b steward.Destination) int {
	return cmp.Or(s.Queue[a].Since.Compare(s.Queue[b].Since), cmp.Compare(a.Domain, b.Domain))
}

// queue names the destinations that lag furthest.
func (e *examination) queue(context.Context) (findings []Finding) {
	if e.State == nil {
		return nil
	}
	for _, to := range slices.SortedFunc(maps.Keys(e.State.Queue), e.State.oldestFirst) {
		b, verdict := e.State.Queue[to], Warning
		lag := e.now.Sub(b.Since)
		if lag < queueWarning || len(findings) == maxBacklogs {
			break
		} else if lag >= queueFailure {
			verdict = Failure
		}
		findings = append(findings, check{Peers, fmt.Sprintf("queue for %s", to.Domain)}.
			found(verdict, "%s, the oldest for %s: %s", cli.Count(b.Count, "waiting post"), span(lag), cmp.Or(b.Reason, "not tried yet")).
			mend("remove that cause, and run `umsd queue retry %s`; after five days a post fails", to.Domain))
	}
	if len(findings) == 0 {
		return []Finding{check{Peers, "queue"}.found(OK, "%s, and none for long", cli.Count(e.State.Queued, "waiting post"))}
	}
	return findings
}
