package front

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/mesh/meshtest"
	"example.org/ums/ta/cluster/tie"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

const forEver = time.Hour

// rig is some fronts, whose terms the test decides.
type rig struct {
	t               *testing.T
	agent, operator keys.Signer
	fronts          []*Front

	mu      sync.Mutex
	term    uint64
	changed chan struct{}
}

func newSigner() keys.Signer { return keys.NewSecret().Signer() }

func newRig(t *testing.T, nodes int, patience time.Duration) *rig {
	r := &rig{t: t, agent: newSigner(), operator: newSigner(), changed: make(chan struct{})}
	node := meshtest.Single(t)
	for i := range nodes {
		name := fmt.Sprint("node", i)
		f := check.Must(Open(Config{
			Mesh: node(), Name: name, Listen: "127.0.0.1:0", Signer: r.agent, Operator: r.operator.Public(), Patience: patience,
			Ports: map[string]string{"mx": name, name: "own"},
			Leader: func() (uint64, <-chan struct{}) {
				r.mu.Lock()
				defer r.mu.Unlock()
				return r.term, r.changed
			},
			Local: func(_ context.Context, q bus.Request) ([]byte, bool) { return []byte(name), q.Op == "local" },
		}))(t)
		t.Cleanup(f.Close)
		r.fronts = append(r.fronts, f)
	}
	return r
}

func (r *rig) setTerm(number uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.changed)
	r.term, r.changed = number, make(chan struct{})
}

// lead begins a term. What it leaves out holds, admits everyone, and echoes.
func (r *rig) lead(node int, term Term) *Stage {
	if term.Hold == nil {
		term.Hold = func(context.Context) error { return nil }
	}
	if term.Admit == nil {
		term.Admit = func(link.Lane, keys.Public) bool { return true }
	}
	if term.Handle == nil {
		term.Handle = func(_ context.Context, q bus.Request) []byte { return q.Body }
	}
	if term.Receive == nil {
		term.Receive = func(client net.Conn, _ conduit.Door) { client.Close() }
	}
	s := check.Must(r.fronts[node].Lead(r.t.Context(), term))(r.t)
	r.t.Cleanup(s.Close)
	r.setTerm(term.Number)
	return s
}

func (r *rig) dial(f *Front, lane link.Lane, signer keys.Signer) (*link.Conn, error) {
	conn, err := link.Dial(r.t.Context(), link.Config{Address: f.Address(), ServerKey: r.agent.Public(), Signer: signer, Lane: lane})
	if err == nil {
		r.t.Cleanup(conn.Close)
	}
	return conn, err
}

// device logs in as clients do, again if it is turned away.
func (r *rig) device(f *Front, signer keys.Signer) (conn *link.Conn) {
	check.Eventually(r.t, "a login succeeds", func() bool {
		conn, _ = r.dial(f, link.Device, signer)
		return conn != nil
	})
	return conn
}

func (r *rig) wantLater(what string, conn *link.Conn) {
	r.t.Helper()
	var reply wire.Reply[wire.Nothing]
	check.OK(r.t, codec.DecodeLoose(check.Must(conn.Request(r.t.Context(), "secret", nil))(r.t), &reply))
	check.Equal(r.t, what, reply.Error != nil && errors.Is(reply.Error, wire.Unavailable), true)
}

func wantTurnedAway(t *testing.T, err error) {
	t.Helper()
	if err == nil || errors.Is(err, link.ErrRefused) {
		t.Errorf("a login that should be put off gives %v", err)
	}
}

func TestEveryNodeServesWakesAndKicksForTheLeader(t *testing.T) {
	r, revoked := newRig(t, 2, forEver), newSigner()
	s := r.lead(0, Term{
		Number: 1,
		Admit:  func(_ link.Lane, key keys.Public) bool { return key != revoked.Public() },
		Handle: func(_ context.Context, q bus.Request) []byte {
			if q.Op == "echo" {
				return q.Body
			}
			return fmt.Append(nil, q.Lane, q.Key, q.Version, q.Op)
		},
	})
	signer, large := newSigner(), strings.Repeat("x", link.MaxPayload)
	var conns []*link.Conn
	for _, f := range r.fronts {
		conn := r.device(f, signer)
		check.Equal(t, "the request", string(check.Must(conn.Request(t.Context(), "who", nil))(t)), fmt.Sprint(link.Device, signer.Public(), conn.Version(), "who"))
		check.Equal(t, "the largest reply is whole", string(check.Must(conn.Request(t.Context(), "echo", []byte(large)))(t)) == large, true)
		check.Is(t, "a revoked key's login", check.Err(r.dial(f, link.Device, revoked)), link.ErrRefused)
		wakes := check.Must(conn.Wakes())(t)
		s.Wake(signer.Public())
		<-wakes
		conns = append(conns, conn)
	}
	check.Eventually(t, "each node counts one", func() bool { return s.Connections() == 1 && s.Elsewhere() == 1 })
	s.Kick(signer.Public())
	for _, conn := range conns {
		<-conn.Done()
	}
}

func TestAKickReachesALoginInProgress(t *testing.T) {
	r, stage := newRig(t, 2, forEver), make(chan *Stage, 1)
	stage <- r.lead(0, Term{Number: 1, Admit: func(_ link.Lane, key keys.Public) bool {
		(<-stage).Kick(key)
		return true
	}})
	check.Eventually(t, "the follower has its leader", func() bool { return r.fronts[1].Trouble() == nil })
	if conn, err := r.dial(r.fronts[1], link.Device, newSigner()); err == nil {
		<-conn.Done()
	} else {
		wantTurnedAway(t, err)
	}
}

func TestANewTermCutsClientsAndEndsTheirCalls(t *testing.T) {
	r, entered := newRig(t, 2, forEver), make(chan bool)
	r.lead(0, Term{Number: 1, Handle: func(ctx context.Context, _ bus.Request) []byte {
		entered <- true
		<-ctx.Done()
		return []byte("cut short")
	}})
	var calls sync.WaitGroup
	for _, f := range r.fronts {
		device, operator := r.device(f, newSigner()), check.Must(r.dial(f, link.Operator, r.operator))(t)
		calls.Go(func() {
			if reply, _ := device.Request(t.Context(), "wait", nil); string(reply) == "cut short" {
				t.Error("a device has the reply of a cancelled handler")
			}
			<-device.Done()
		})
		calls.Go(func() { r.wantLater("the operator is told to try later", operator) })
		<-entered
		<-entered
	}
	// The old leader has not closed its stage, as if it hung.
	r.lead(1, Term{Number: 2})
	calls.Wait()
	for _, f := range r.fronts {
		check.Equal(t, "the new leader's reply", string(check.Must(r.device(f, newSigner()).Request(t.Context(), "echo", []byte("hi")))(t)), "hi")
	}
}

func TestALoginThatALeaderNeverDecidedGoesToTheNext(t *testing.T) {
	r, asked := newRig(t, 2, forEver), make(chan bool, 1)
	r.lead(0, Term{Number: 1, Admit: func(link.Lane, keys.Public) bool {
		asked <- true
		<-t.Context().Done()
		return false
	}})
	check.Eventually(t, "the follower has a leader", func() bool { return r.fronts[1].Trouble() == nil })
	var login sync.WaitGroup
	login.Go(func() {
		if _, err := r.dial(r.fronts[1], link.Device, newSigner()); err != nil {
			t.Errorf("the login gives %v", err)
		}
	})
	<-asked
	r.lead(1, Term{Number: 2})
	login.Wait()
}

func TestALoginOutlastsAnElection(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, forEver)
	r.lead(0, Term{Number: 1, Admit: func(link.Lane, keys.Public) bool {
		time.Sleep(2500 * time.Millisecond) // By default nats-server pings a new client within 2.4 seconds.
		return true
	}})
	check.Eventually(t, "there is a leader", func() bool { return r.fronts[0].Trouble() == nil })
	check.Must(r.dial(r.fronts[0], link.Device, newSigner()))(t)
}

func TestADeposedLeaderNeitherAnswersNorRefuses(t *testing.T) {
	r := newRig(t, 2, forEver)
	var deposed atomic.Bool
	r.lead(0, Term{
		Number: 1,
		Admit:  func(link.Lane, keys.Public) bool { return !deposed.Load() },
		Hold: func(context.Context) error {
			if deposed.Load() {
				return errors.New("deposed")
			}
			return nil
		},
	})
	conns := []*link.Conn{r.device(r.fronts[0], newSigner()), r.device(r.fronts[1], newSigner())}
	deposed.Store(true)
	for i, f := range r.fronts {
		r.wantLater("a request is put off", conns[i])
		wantTurnedAway(t, check.Err(r.dial(f, link.Device, newSigner())))
	}
}

func TestWithoutALeaderOnlyTheOperatorGetsIn(t *testing.T) {
	r := newRig(t, 1, time.Millisecond)
	f := r.fronts[0]
	wantTurnedAway(t, check.Err(r.dial(f, link.Device, newSigner())))
	check.Is(t, "another key as the operator", check.Err(r.dial(f, link.Operator, newSigner())), link.ErrRefused)
	operator := check.Must(r.dial(f, link.Operator, r.operator))(t)
	check.Equal(t, "the node's own answer", string(check.Must(operator.Request(t.Context(), "local", nil))(t)), "node0")
	r.wantLater("anything else is put off", operator)
}

func TestAWaitingClientGoesAheadOnceThereIsALeader(t *testing.T) {
	r := newRig(t, 2, forEver)
	client, accepted := net.Pipe()
	var carried atomic.Bool
	go func() {
		check.Is(t, "carrying", r.fronts[1].Carry(t.Context(), accepted, conduit.Door{Name: "mx"}, func() { carried.Store(true) }), nil)
	}()
	r.lead(0, Term{Number: 1, Receive: func(conn net.Conn, by conduit.Door) {
		defer conn.Close()
		_, _ = fmt.Fprint(conn, by.Name, " ", by.Loopback)
	}})
	check.Equal(t, "the greeting", string(check.Must(io.ReadAll(client))(t)), "mx false")
	check.Equal(t, "carried to another node", carried.Load(), true)
}

func TestAClientThatASilentLeaderNeverTookGoesToTheNext(t *testing.T) {
	r, opened := newRig(t, 2, forEver), make(chan bool, 1)
	f := r.fronts[1]
	requests, connections := f.subjects(1)
	for _, subject := range []string{requests, connections} {
		check.OK(t, tie.Listen(t.Context(), r.fronts[0].config.Mesh, subject, func(silent *tie.Tie) {
			for range silent.Messages() {
				opened <- true
			}
		}))
	}
	r.setTerm(1)
	client, accepted := net.Pipe()
	go func() { _ = f.Carry(t.Context(), accepted, conduit.Door{Name: "mx"}, func() {}) }()
	<-opened
	r.lead(0, Term{Number: 2, Receive: func(conn net.Conn, _ conduit.Door) {
		defer conn.Close()
		_, _ = io.WriteString(conn, "220")
	}})
	check.Equal(t, "the greeting", string(check.Must(io.ReadAll(client))(t)), "220")
}

func TestANodeThatHearsNoOtherKeepsNobodyWaiting(t *testing.T) {
	t.Parallel()
	f := newRig(t, 1, forEver).fronts[0]
	check.Is(t, "waiting", f.Await(t.Context()), ErrCutOff)
	check.Is(t, "its health", f.Trouble(), ErrCutOff)
}

func TestALeaderThatIsAloneServesOnlyWhileItsLeaseHolds(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, forEver)
	var doubted atomic.Bool
	r.lead(0, Term{Number: 1, Hold: func(ctx context.Context) error {
		if doubted.Load() {
			<-ctx.Done()
			return ctx.Err()
		}
		return nil
	}})
	f := r.fronts[0]
	check.Eventually(t, "it is alone", f.company.alone)
	conn := r.device(f, newSigner())
	doubted.Store(true)
	<-conn.Done()
	check.Is(t, "its health", f.Trouble(), ErrCutOff)
	wantTurnedAway(t, check.Err(r.dial(f, link.Device, newSigner())))
	doubted.Store(false)
	check.Eventually(t, "it serves again", func() bool { return f.Trouble() == nil })
}

func TestANodeKnowsThePortsThatItLacks(t *testing.T) {
	f := newRig(t, 2, forEver).fronts[0]
	check.Eventually(t, "the other's port is known", func() bool { return f.Ports()["node1"] == "own" })
	check.Equal(t, "a port that both have", f.Ports()["mx"], "node0")
}
