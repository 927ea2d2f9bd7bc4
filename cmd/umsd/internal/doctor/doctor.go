// Package doctor examines a server and its surroundings, and says how to mend what is wrong.
//
// Describe the server as a [Patient], with the [State] that [Ask] gets from its agent,
// and call [Examine]. It contacts only hosts that the patient or DNS names, sends no
// message, and passes over what the patient does not use.
package doctor

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/wire"
)

// DefaultPatience is how long any one check may take.
const DefaultPatience = 20 * time.Second

// Patient is a server as its settings have it.
type Patient struct {
	Dir              string
	Domain, Hostname keys.Domain
	// State is nil if the agent could not be asked, and Silence then says why.
	State   *State
	Silence error
	// Nodes is empty unless the server is a running node of a cluster.
	Nodes []wire.NodeStatus

	Network discover.Config
	// Records are those of the records to publish that the settings use.
	Records []Record
	// Policy is the one to be served for MTA-STS.
	Policy mtasts.Policy
	// Listeners has every port that is set, the agent's included.
	Listeners []Listener
	Milters   []string
	// Certificates is where they come from. With neither files nor ACME, there is a self-signed one.
	Certificates door.Settings
	// Relay is nil unless the server sends internet mail.
	Relay *relay.Config
	// Recipients are domains towards which to try that, besides those in the queue.
	Recipients []keys.Domain

	Headroom int64
	// Secrets are the paths of files that other users must not read.
	Secrets []string

	// Patience bounds each check. Zero stands for [DefaultPatience].
	Patience time.Duration
}

// examination is one run of the checks.
type examination struct {
	Patient
	now time.Time
	// strangers dials only what the server would. own dials anywhere, since from inside a
	// network the server's own names often lead to private addresses.
	strangers, own *discover.Finder
}

// probe is a check that may take time.
type probe func(context.Context) []Finding

// Examine runs all checks at once, and returns their findings in a fixed order once each
// has ended or run out of patience.
func Examine(ctx context.Context, patient Patient) []Finding {
	anywhere := patient.Network
	anywhere.Allow = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	e := &examination{patient, time.Now(), discover.New(patient.Network), discover.New(anywhere)}
	e.Patience = cmp.Or(e.Patience, DefaultPatience)
	probes := slices.Concat(
		[]probe{one(e.server), e.nodes}, e.dnsProbes(), []probe{e.certificates}, e.portProbes(), e.outboundProbes(),
		[]probe{e.peers, e.queue, one(e.room), e.permissions, one(e.backup)},
	)
	return slices.Concat(each(probes, func(p probe) []Finding {
		ctx, cancel := context.WithTimeout(ctx, e.Patience)
		defer cancel()
		return p(ctx)
	})...)
}

// each does something to all things at once, and returns the results in their order.
func each[T, R any](things []T, do func(T) R) []R {
	results := make([]R, len(things))
	var work sync.WaitGroup
	for i, thing := range things {
		work.Go(func() { results[i] = do(thing) })
	}
	work.Wait()
	return results
}

// one makes a probe of a check with a single finding.
func one(run func(context.Context) Finding) probe {
	return func(ctx context.Context) []Finding { return []Finding{run(ctx)} }
}

func (e *examination) running() bool { return e.State != nil && e.State.Started != 0 }

func (e *examination) server(context.Context) Finding {
	c := check{Server, string(e.Domain)}
	switch {
	case e.State == nil:
		return c.found(Failure, "%v", e.Silence).mend("see to that first: the checks of peers, the queue and further domains need the store")
	case !e.running():
		return c.found(Warning, "stopped, so what it serves is not checked").mend("start it with `systemctl start umsd` or `umsd serve`, and run this again")
	}
	return c.found(OK, "running for %s", span(e.now.Sub(e.State.Started.Std())))
}

// span spells a length of time roughly, like "3 hours".
func span(d time.Duration) string {
	var start time.Time
	return strings.TrimSpace(humanize.RelTime(start, start.Add(max(d.Abs(), time.Second)), "", ""))
}
