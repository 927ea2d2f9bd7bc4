package doctor_test

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/steward"
)

// newPatient is a running a.example that uses nothing, on an internet of its own.
func newPatient(t *testing.T) (doctor.Patient, *discovertest.Internet) {
	t.Helper()
	internet := discovertest.Start(t)
	return doctor.Patient{
		Dir: t.TempDir(), Domain: "a.example", Hostname: "mail.a.example", Network: internet.Config(), Patience: time.Minute,
		State: &doctor.State{Overview: wire.Overview{Started: tism.At(time.Now()), Free: 1 << 40}},
	}, internet
}

// want requires a verdict of one check, with a part of what it found or advises.
func want(t *testing.T, findings []doctor.Finding, name string, verdict doctor.Verdict, part string) {
	t.Helper()
	i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Check == name })
	if i < 0 {
		t.Fatalf("no check %q in %+v", name, findings)
	}
	f := findings[i]
	if f.Verdict != verdict || !strings.Contains(f.Detail+" "+f.Mend, part) || (f.Mend == "") != (verdict == doctor.OK) {
		t.Errorf("got %+v, want %s with %q, and advice unless it is ok", f, verdict, part)
	}
}

// listen takes a port, and never answers there.
func listen(t *testing.T) net.Listener {
	t.Helper()
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// shut returns an address that is this test's, and refuses connections: the near end of one.
func shut(t *testing.T) string {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn := check.Must(dialer.Dial("tcp", listen(t).Addr().String()))(t)
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func portOf(address string) uint16 {
	return check.Sure(net.ResolveTCPAddr("tcp", address)).AddrPort().Port()
}

func TestWhatIsNotUsedIsNotChecked(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	var areas []doctor.Area
	for _, f := range doctor.Examine(t.Context(), p) {
		areas = append(areas, f.Area)
	}
	check.Same(t, "areas", areas, []doctor.Area{doctor.Server, doctor.Clock, doctor.Peers, doctor.Disk, doctor.Disk, doctor.Backup})
}

func TestAStoreThatDoesNotOpenIsAFinding(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	p.State, p.Silence = nil, os.ErrPermission
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "a.example", doctor.Failure, "permission denied")
	want(t, findings, "last", doctor.Warning, "none")
}

func TestANodeThatIsAwayIsNamedAndNotCalled(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	p.State.Link.Endpoints = []string{shut(t)}
	p.Nodes = []wire.NodeStatus{
		{Name: "a", Role: wire.Leader}, {Name: "b", Role: wire.Away, Endpoints: p.State.Link.Endpoints},
		{Name: "c", Role: wire.Follower, Trouble: "no space left"}, {Name: "d", Role: wire.Filling},
	}
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "node a", doctor.OK, "leader")
	want(t, findings, "node b", doctor.Failure, "away")
	want(t, findings, "advertise "+p.State.Link.Endpoints[0], doctor.Skipped, "away")
	want(t, findings, "node c", doctor.Failure, "no space left")
	want(t, findings, "node d", doctor.Warning, "filling")
}

func TestPorts(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	internet.Add("mail.a.example A 127.0.0.1")
	open, closed := listen(t).Addr().String(), shut(t)
	p.Listeners = []doctor.Listener{
		{Name: "mx", Address: open, Public: portOf(open)}, {Name: "imaps", Address: open, Public: portOf(closed)}, {Name: "smtps", Address: closed},
	}
	p.Milters = []string{open, filepath.Join(p.Dir, "milter.sock")}
	own, other := tatest.Start(t, "a.example"), tatest.Start(t, "b.example")
	p.State.Link = own.Agent().Link()
	p.State.Link.Endpoints = []string{own.Door.Address(), other.Door.Address(), closed}

	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "mx "+open, doctor.OK, "reached from here at mail.a.example")
	want(t, findings, "imaps "+open, doctor.Failure, "firewall")
	want(t, findings, "smtps "+closed, doctor.Failure, "nothing listens")
	want(t, findings, "advertise "+own.Door.Address(), doctor.OK, "")
	want(t, findings, "advertise "+other.Door.Address(), doctor.Failure, "another ums server")
	want(t, findings, "advertise "+closed, doctor.Failure, "refused")
	want(t, findings, "milter "+open, doctor.OK, "")
	want(t, findings, "milter "+p.Milters[1], doctor.Failure, "deferred")
	want(t, findings, "mail.a.example", doctor.Warning, "self-signed")

	p.State.Started = 0
	findings = doctor.Examine(t.Context(), p)
	want(t, findings, "a.example", doctor.Warning, "stopped")
	want(t, findings, "mx "+open, doctor.Failure, "another program")
	want(t, findings, "smtps "+closed, doctor.OK, "free")
}

func TestPeersAndTheirClocks(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	a, b, c, d := tatest.Start(t, "a.example"), tatest.Start(t, "b.example"), tatest.Start(t, "c.example"), tatest.Start(t, "d.example")
	a.Trust(b)
	a.Trust(c)
	toD := a.Trust(d)
	impostor := b.Agent().Link()
	impostor.Domain, impostor.Key = "e.example", keys.NewSecret().Signer().Public()
	tatest.Operate(a, wire.AddPeer, impostor)
	p.State = check.Must(doctor.Ask(t.Context(), a))(t)

	d.Advance(time.Hour + 10*time.Minute)
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "b.example", doctor.OK, "answers")
	want(t, findings, "d.example", doctor.Warning, "differ by 1 hour")
	want(t, findings, "e.example", doctor.Failure, "another key")
	want(t, findings, "against peers", doctor.OK, "3 peers")

	toD.Cut()
	b.Advance(5 * time.Minute)
	c.Advance(time.Hour + 10*time.Minute)
	findings = doctor.Examine(t.Context(), p)
	want(t, findings, "d.example", doctor.Failure, "not reached")
	want(t, findings, "against peers", doctor.Warning, "minutes behind 2 peers")

	b.Advance(time.Hour)
	want(t, doctor.Examine(t.Context(), p), "against peers", doctor.Failure, "1 hour behind")
}

func TestAPeerIsReachedAtAnyOfItsNodes(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	b := tatest.Start(t, "b.example").Agent().Link()
	p.State.Peers = []wire.Peer{{Domain: b.Domain, Keys: []keys.Public{b.Key}, Endpoints: []string{shut(t)}, Nodes: b.Endpoints, Linked: true}}
	want(t, doctor.Examine(t.Context(), p), "b.example", doctor.OK, "answers")
}

func TestASilentPeerDoesNotHoldItUp(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	b := tatest.Start(t, "b.example").Agent().Link()
	p.Patience = 50 * time.Millisecond
	p.State.Peers = []wire.Peer{{Domain: b.Domain, Linked: true, Pinned: b.Key, Endpoints: []string{listen(t).Addr().String()}}}
	want(t, doctor.Examine(t.Context(), p), "b.example", doctor.Failure, "not reached")
}

func TestAPeerFromDNSIsCalledOnlyWhereTheServerWould(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	b := tatest.Start(t, "b.example")
	p.Network.Allow = nil
	p.State.Peers = []wire.Peer{{Domain: "b.example", Pinned: b.Agent().Link().Key, Endpoints: []string{b.Door.Address()}}}
	want(t, doctor.Examine(t.Context(), p), "b.example", doctor.Warning, "not a public address")
	check.Equal(t, "bytes that reached it", b.Door.Carried(), 0)
}

func TestTheQueueIsJudgedByItsAge(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	p.State.Queued, p.State.Queue = 1, steward.Queue{{Domain: "b.example"}: {Count: 1, Since: time.Now()}}
	want(t, doctor.Examine(t.Context(), p), "queue", doctor.OK, "1 waiting post")

	p.State.Queue[steward.Destination{Domain: "c.example"}] = steward.Backlog{Count: 2, Since: time.Now().Add(-3 * time.Hour), Reason: "it is down"}
	p.State.Queue[steward.Destination{Domain: "d.example"}] = steward.Backlog{Count: 1, Since: time.Now().Add(-50 * time.Hour)}
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "queue for c.example", doctor.Warning, "2 waiting posts, the oldest for 3 hours: it is down")
	want(t, findings, "queue for d.example", doctor.Failure, "umsd queue retry d.example")
}

func TestRoom(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	p.Headroom = 256 << 20
	want(t, doctor.Examine(t.Context(), p), "room", doctor.OK, "1.0 TiB")
	p.State.Free = 300 << 20
	want(t, doctor.Examine(t.Context(), p), "room", doctor.Warning, "300 MiB")
	p.State.Free, p.State.Crowded = 200<<20, true
	want(t, doctor.Examine(t.Context(), p), "room", doctor.Failure, "new mail waits")
}

func TestTheLastBackup(t *testing.T) {
	t.Parallel()
	p, _ := newPatient(t)
	for age, verdict := range map[time.Duration]doctor.Verdict{25: doctor.OK, 72: doctor.Warning, 240: doctor.Failure} {
		check.OK(t, backup.Record(p.Dir, time.Now().Add(-age*time.Hour)))
		want(t, doctor.Examine(t.Context(), p), "last", verdict, "ago")
	}
}
