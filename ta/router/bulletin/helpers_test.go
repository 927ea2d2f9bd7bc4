package bulletin_test

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

var public = ua.TargetOptions{Audience: target.Anyone}

// blogger has a public blog called notes, at a server that announces.
func blogger(t *testing.T, s *tatest.Server) *uatest.Device {
	uatest.Announce(t, s)
	d := uatest.Join(t, s, s.AddUser("alice"))
	check.Must(d.NewTarget(target.Blog, "Notes", public))(t)
	d.MustSync()
	return d
}

// reader is a device that reads its server's log.
type reader struct {
	t      *testing.T
	server *tatest.Server
	key    keys.Public
	sieve  []filter.Filter
	cursor wire.BulletinCursor
	read   []wire.Announcement
	missed bool
}

func newReader(t *testing.T, s *tatest.Server) *reader {
	d := uatest.Join(t, s, s.AddUser("bob"))
	return &reader{t: t, server: s, key: check.Must(d.Account(t.Context()))(t).Devices[0].Key}
}

// afresh returns the same device, back at the start of the log.
func (r *reader) afresh() *reader { return &reader{t: r.t, server: r.server, key: r.key} }

func (r *reader) dial() wire.Line {
	line := check.Must(r.server.Dial(r.key))(r.t)
	r.t.Cleanup(line.Close)
	return line
}

// catchUp reads on, and returns the subjects of all that it has ever read.
func (r *reader) catchUp() (subjects []string) {
	r.t.Helper()
	line := r.dial()
	defer line.Close()
	for more := true; more; {
		page := check.Must(wire.Bulletins.Call(r.t.Context(), line, wire.BulletinRequest{After: r.cursor, Sieve: r.sieve}))(r.t)
		r.read, r.cursor, r.missed, more = append(r.read, page.Announcements...), page.Next, r.missed || page.Missed, page.More
	}
	for _, a := range r.read {
		subjects = append(subjects, a.Attrs["subject"].String())
	}
	return subjects
}

// gets waits for the last subject, and then requires just these, once each.
func (r *reader) gets(subjects ...string) {
	r.t.Helper()
	last := subjects[len(subjects)-1]
	check.Eventually(r.t, last+" is announced at "+string(r.server.Config.Domain), func() bool { return slices.Contains(r.catchUp(), last) })
	check.Equal(r.t, "the subjects", strings.Join(slices.Sorted(slices.Values(r.catchUp())), "|"), strings.Join(slices.Sorted(slices.Values(subjects)), "|"))
}
