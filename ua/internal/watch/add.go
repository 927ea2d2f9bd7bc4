package watch

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/state"
)

const (
	// MaxWatches bounds those of one user.
	MaxWatches = 200
	maxName    = 64
)

// Add saves a watch, and returns it as [List] would.
func Add(ctx context.Context, d *device.Device, wanted Watch) (added Watch, _ error) {
	var after wire.BulletinCursor
	if wanted.Reach != Private && wanted.Thread == (tism.ID{}) {
		after = endOfLog(ctx, d)
	}
	err := d.UpdateFull(func(s device.Tx) error {
		r, err := recordOf(s, wanted)
		if r.Since = max(s.Now, d.AgentNow()); err != nil {
			return err
		}
		w := saved{id: shelf.WatchID(strings.ToLower(rand.Text()[:16])), record: r}
		records.Init(s.State, state.Row(w.id), r)
		if after != 0 {
			shared.Init(s.State, state.Row(w.id), after)
		}
		w.begin(s)
		s.BeginWatch(w.id)
		s.MakeFolder(shelf.Alerts)
		added = w.show(s)
		return nil
	})
	return added, err
}

func recordOf(s device.Tx, w Watch) (r record, err error) {
	r = record{Seed: keys.NewSecret(), Filter: w.Filter, Words: w.Words, Reach: w.Reach, Thread: w.Thread}
	if r.Name, err = vacant(s, w.Name); err != nil {
		return r, err
	}
	if err := w.check(); err != nil {
		return r, err
	}
	if w.Reach != Everywhere && w.Reach != Private && w.Reach != Public {
		return r, wire.Invalid.Errorf("a watch is private, public or both, and not %.20q", w.Reach)
	}
	if w.empty() && w.In == "" && w.Thread == (tism.ID{}) {
		return r, wire.Invalid.Errorf("a watch needs words, a filter, a target or a thread")
	}
	if w.In != "" {
		err = r.keepIn(s, w.In)
	}
	if err == nil && w.Thread != (tism.ID{}) {
		err = r.keepToThread(s)
	}
	return r, err
}

func vacant(s device.Tx, text string) (string, error) {
	name, err := folder.Parse(text)
	switch {
	case err != nil || len(name) > maxName:
		return "", wire.Invalid.Errorf("%.80q cannot name a watch; use 1 to %d bytes of plain text", text, maxName)
	case len(named(s, name)) > 0:
		return "", wire.Exists.Errorf("you have a watch called %q already; remove it first, or choose another name", name)
	case len(load(s)) >= MaxWatches:
		return "", wire.TooLarge.Errorf("you have %d watches, which is the most; remove one, or join two filters by `or`", MaxWatches)
	}
	return name, nil
}

// keepIn narrows a watch to a folder or, failing that, a public target.
func (r *record) keepIn(s device.Tx, name string) error {
	f, err := folder.Existing(s, name)
	if err == nil {
		if alerts, ok := s.AlertsFolder(); ok && f.ID == alerts.ID && !slices.ContainsFunc(s.Named(), isCalledAlerts) {
			return wire.Invalid.Errorf("alerts set off no watch; name the folder or target in which the posts arrive")
		}
		r.Folder = f.ID
		return r.narrow(Private, "a folder or target of yours")
	}
	open, at, _ := strings.Cut(name, "@")
	domain, unfit := keys.ParseDomain(at)
	if unfit != nil || wire.CheckOpenName(open) != nil {
		return err
	}
	r.Target = replica.Fold(open + "@" + string(domain))
	return r.narrow(Public, "a target that is given as name@domain")
}

func isCalledAlerts(t replica.Held) bool { return shelf.IDOf(t.Title.Name) == shelf.Alerts }

func (r *record) keepToThread(s device.Tx) error {
	m, err := reading.Kept(s, r.Thread)
	if err != nil {
		return err
	}
	if m.IsAlert() {
		return wire.Invalid.Errorf("%.10s is an alert; give the id of the message that it tells of", m.ID)
	}
	r.Lineage = ends(lineageOf(s, m).names)
	return r.narrow(Private, "a thread")
}

func (r *record) narrow(to Reach, what string) error {
	if r.Reach != Everywhere && r.Reach != to {
		return wire.Invalid.Errorf("a watch on %s is %s, so it cannot be %s", what, to, r.Reach)
	}
	r.Reach = to
	return nil
}
