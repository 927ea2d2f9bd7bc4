// Package checker compares every confirmation in a ledger with what each recipient
// finally has, read as users read it. [Check] does all of that for a world that has
// healed, and an [Audit] is the comparison alone.
package checker

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/internal/check"
)

// Check waits until nothing moves any more, reads every folder, and verifies every
// store. What is missing counts as lost only once the world's patience has passed
// with no progress. It tells doing what it is at.
func Check(w *topology.World, book *ledger.Ledger, doing func(string)) (verdict Verdict, err error) {
	// A hosted account sends what it has only while someone is logged in.
	for _, u := range w.UsersOf(topology.Hosted) {
		var client io.Closer
		if err := w.Retry(u.Address+" is logged in", func() (err error) { client, err = u.IMAP(); return err }); err != nil {
			return verdict, err
		}
		defer client.Close()
	}
	var still standstill
	err = w.Await("all has arrived", time.Second, func() (pending string, err error) {
		defer func() { doing(pending) }()
		if pending = unsettled(w); pending != "" {
			return pending, still.end(w, pending)
		}
		doing("reading every folder")
		if verdict, err = audit(w, book); err != nil {
			return "reading: " + err.Error(), nil // A server may still be catching up, and patience bounds that.
		}
		if len(verdict.Findings) == 0 || slices.ContainsFunc(verdict.Findings, Finding.final) {
			return "", nil
		}
		return fmt.Sprintf("%d findings, such as %s", len(verdict.Findings), verdict.Findings[0]), nil
	})
	if err != nil {
		// What is stuck may be why something is missing, so both are worth knowing.
		verdict, _ = audit(w, book)
		return verdict, err
	}
	doing("verifying the stores")
	var checks errgroup.Group
	for _, s := range w.Sites {
		checks.Go(func() error { return verify(w, s) })
	}
	return verdict, checks.Wait()
}

// verify asks again only if it gets no report, as when a cluster's lead changes.
func verify(w *topology.World, s *topology.Site) error {
	var report string
	var failure error
	err := w.Retry(s.Domain+" has verified its store", func() error {
		if report, failure = s.Umsd.Run("check"); report == "" {
			return failure
		}
		return nil
	})
	if err == nil && (failure != nil || !strings.HasPrefix(report, "clean")) {
		err = fmt.Errorf("the store of %s is not clean: %w\n%.2000s", s, failure, report)
	}
	return err
}

// standstill is what has been pending, and since when.
type standstill struct {
	pending string
	since   time.Time
}

// end has the servers try their queues if nothing has moved for a while. By clocks that
// have been an hour on, a post is old enough to be tried only every 15 minutes.
func (s *standstill) end(w *topology.World, pending string) error {
	const while = 15 * time.Second
	if pending != s.pending {
		*s = standstill{pending, time.Now()}
	}
	if time.Since(s.since) < while {
		return nil
	}
	s.since = time.Now()
	for _, site := range w.Sites {
		if err := w.Retry(site.Domain+" tries its queue", func() error { return check.Err(site.Umsd.Run("queue", "retry")) }); err != nil {
			return err
		}
	}
	return nil
}

// final reports whether no waiting can mend a finding.
func (f Finding) final() bool { return f.Flaw != Lost && f.Flaw != Unequal }

// unsettled syncs the devices, and says what is still on its way.
func unsettled(w *topology.World) string {
	var pending []string
	for _, u := range w.UsersOf(topology.Terminal, topology.Bridged) {
		if outbox, err := topology.Ask[struct{ Local int }](u.Ums, "sync"); err != nil {
			pending = append(pending, err.Error())
		} else if outbox.Local > 0 {
			pending = append(pending, fmt.Sprintf("%d in the outbox of %s", outbox.Local, u))
		}
	}
	for _, s := range w.Sites {
		if status, err := topology.Ask[struct{ Queued int }](s.Umsd, "status"); err != nil {
			pending = append(pending, err.Error())
		} else if status.Queued > 0 {
			pending = append(pending, fmt.Sprintf("%d in the queue of %s", status.Queued, s))
		}
	}
	if len(pending) > 0 {
		return strings.Join(pending, "; ")
	}
	for _, target := range w.Targets {
		info, err := topology.Ask[struct{ Replicas []Replica }](target.Members[0].Ums, "info", target.Name)
		if err != nil {
			pending = append(pending, err.Error())
		}
		homes := 1
		if target.Mirrored {
			homes = len(w.Sites)
		}
		for _, finding := range Compare(target.Name, homes, info.Replicas) {
			pending = append(pending, finding.String())
		}
	}
	return strings.Join(pending, "; ")
}

func audit(w *topology.World, book *ledger.Ledger) (Verdict, error) {
	a := NewAudit(book)
	tallies := map[string][]*Tally{}
	for _, u := range w.Users {
		a.Tally(ledger.Place{User: u.Address, Folder: ledger.Inbox})
	}
	for _, place := range a.places {
		tallies[place.User] = append(tallies[place.User], a.tallies[place])
	}
	var readers errgroup.Group
	for _, u := range w.Users {
		readers.Go(func() error {
			defer w.Bound("reading the folders of " + u.Address)()
			if err := read(u, tallies[u.Address]); err != nil {
				return fmt.Errorf("%s: %w", u, err)
			}
			return nil
		})
	}
	if err := readers.Wait(); err != nil {
		return Verdict{}, err
	}
	return a.Verdict(), nil
}
