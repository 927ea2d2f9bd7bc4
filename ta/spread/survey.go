package spread

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// surveyWait is how long a survey waits for the replicas.
	surveyWait = 5 * time.Second
	// maxSurveyed bounds the replicas in one survey, the keepers first.
	maxSurveyed   = 32
	surveysAtOnce = 4
	// maxCounted bounds the entries remembered from each replica's difference.
	maxCounted = 50_000
)

// finding is how one replica's list differs from the one here.
type finding struct {
	wire.Replica
	// extra are entries that only it has, out of extraCount. It lacks lacks.
	extra             []target.EntryID
	extraCount, lacks int
}

// Survey asks each replica known here how it stands, and compares their lists.
func (s *Spreader) Survey(ctx context.Context, id target.ID) ([]wire.Replica, error) {
	if err := s.surveying.take(ctx); err != nil {
		return nil, wire.Unavailable.Wrap(err)
	}
	defer s.surveying.free()
	here, err := s.review(id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, surveyWait)
	defer cancel()
	domains := s.replicas(here)
	findings := make([]finding, len(domains))
	var group errgroup.Group
	for i, domain := range domains {
		group.Go(func() error {
			findings[i] = s.examine(ctx, domain, here)
			return nil
		})
	}
	err = group.Wait()
	extra, most := map[target.EntryID]bool{}, 0
	for _, f := range findings {
		most = max(most, f.extraCount)
		for _, entry := range f.extra {
			extra[entry] = true
		}
	}
	replicas := make([]wire.Replica, len(findings))
	for i, f := range findings {
		if replicas[i] = f.Replica; f.Trouble == nil {
			replicas[i].Behind = max(len(extra), most) - f.extraCount + f.lacks
		}
	}
	return replicas, err
}

// replicas returns the homes in the policy's order, and then the others.
func (s *Spreader) replicas(here copies.Copy) []keys.Domain {
	domains := here.Keepers()
	if here.List != nil {
		domains = append(domains, s.Domain)
	}
	domains = append(domains, s.Holders(here.Charter.ID())...)
	s.locked(func() {
		if c := s.circles[here.Charter.ID()]; c != nil {
			domains = append(domains, slices.Sorted(maps.Keys(c.carriers))...)
		}
	})
	var distinct []keys.Domain
	for _, domain := range domains {
		if len(distinct) < maxSurveyed && !slices.Contains(distinct, domain) {
			distinct = append(distinct, domain)
		}
	}
	return distinct
}

func (s *Spreader) examine(ctx context.Context, domain keys.Domain, here copies.Copy) finding {
	id := here.Charter.ID()
	f := finding{Replica: wire.Replica{Domain: domain, Home: slices.Contains(here.Charter.Policy.Homes(), domain), Heard: s.now()}}
	if here.List != nil {
		f.Entries = int(here.List.Count)
	}
	if domain == s.Domain {
		return f
	}
	conn, err := s.connect(ctx, domain)
	var difference wire.Difference
	if err == nil {
		difference, err = wire.Differ(ctx, conn, here.Listing(), here.Charter.Descriptor.Cut(s.now()), reading.List(s.Store, id))
	}
	if err != nil {
		s.locked(func() { f.Entries, f.Heard, f.Trouble = 0, s.tie(id, domain).heard, wire.AsError(err).Tamed() })
		return f
	}
	f.extraCount, f.lacks = len(difference.Need), len(difference.Have)
	f.extra = slices.Clone(difference.Need[:min(f.extraCount, maxCounted)])
	f.Entries = max(f.Entries+f.extraCount-f.lacks, 0)
	return f
}
