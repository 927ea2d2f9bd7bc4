package directory

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// The node's times.
const (
	// Patience is how long a put or a get tries for a quorum.
	Patience = 20 * time.Second
	// DefaultRound is how often owners compare what they have.
	DefaultRound = time.Minute
	// maxSkew is how far ahead of this clock a lease may begin.
	maxSkew = time.Hour
)

// Config is what a node stands on. Only the first three are required.
type Config struct {
	Self      Member
	Storage   Storage
	Transport Transport

	// Quorums must be the same at all members. The default is [DefaultQuorums].
	Quorums Quorums
	// Round is the time between comparisons with another owner.
	Round time.Duration
	// NoCopies keeps the node from holding copies of much-read keys.
	NoCopies bool
	Log      *slog.Logger

	// Now is the time that leases are judged by.
	Now func() time.Time
	// Scheduler and Verify are for a simulation to replace. The defaults are goroutines
	// and [record.Leased.Verify].
	Scheduler Scheduler
	Verify    func(record.Leased) error
}

// Node is one member of the directory. It is safe for concurrent use.
type Node struct {
	config Config
	tasks  Scheduler
	shares shares
	grants grants
	copies copies

	// changing is held to change the view, and to let an arc go, so that the node never
	// drops what it has come to own again. It is taken before mu.
	changing sync.Mutex
	mu       sync.Mutex // guards what follows, and the progress in each view
	view     *view      // nil until the members are known
	// seats has, for each arc that the node votes on, the view in which it caught up.
	seats [ring.Arcs]*view
}

// New starts a node, which waits for [Node.SetMembers]. The quorums must pass their Check.
func New(config Config) *Node {
	config.Quorums = cmp.Or(config.Quorums, DefaultQuorums)
	config.Round = cmp.Or(config.Round, DefaultRound)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Verify == nil {
		config.Verify = record.Leased.Verify
	}
	if config.Scheduler == nil {
		config.Scheduler = newGoroutines()
	}
	n := &Node{config: config, tasks: config.Scheduler}
	n.spawn(n.keepHouse)
	return n
}

// Close stops the node's own work. The storage is then used only by calls still in progress.
func (n *Node) Close() { n.tasks.Close() }

// Status is how far a node has come with the members that it knows.
type Status struct {
	Members int
	// Owned counts its arcs, and Seated those of them that it has caught up with.
	Owned, Seated int
	// Copies counts the answers to much-read queries that it holds.
	Copies int
}

// Status reports on the node.
func (n *Node) Status() Status {
	status := Status{Copies: n.copies.count(n.tasks.Elapsed())}
	n.mu.Lock()
	defer n.mu.Unlock()
	if v := n.view; v != nil {
		status.Members, status.Owned = len(v.members), len(v.owned)
		status.Seated = status.Owned - len(n.unseated(v))
	}
	return status
}

func (n *Node) keepHouse(ctx context.Context) {
	for n.tasks.Sleep(ctx, n.config.Round) {
		if err := n.config.Storage.Expire(ctx, n.now()); err != nil && ctx.Err() == nil {
			n.config.Log.Warn("expired records of the directory were not dropped", "error", err)
		}
		n.copies.place(n.config.Now())
	}
}

func (n *Node) spawn(task func(context.Context)) {
	n.tasks.Fork(1, func(ctx context.Context, _ int) { task(ctx) })
}

func (n *Node) now() tism.Time { return tism.At(n.config.Now()) }

func (n *Node) self() keys.Domain { return n.config.Self.Domain }

func (n *Node) peer(member Member) Peer {
	if member.Domain == n.self() {
		return server{n, n.self(), true}
	}
	return n.config.Transport(member)
}

// timely reports whether a replica is to have a record now.
func timely(l record.Leased, now tism.Time) bool {
	return l.Lease.From <= now.Add(maxSkew) && now < l.KeptUntil()
}

var errNoMembers = wire.Unavailable.Errorf("the server has not joined its tree yet, so it cannot use the directory; `umsd status` tells its operator why")
