package ta

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/aliasing"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/courier"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/depot"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/directory/listing"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/services"
	"example.org/ums/ta/directory/tunnel"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/homes"
	"example.org/ums/ta/leaving"
	"example.org/ums/ta/moving"
	"example.org/ums/ta/notes"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/presence"
	"example.org/ums/ta/router"
	"example.org/ums/ta/router/bulletin"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/spread"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/tism"
)

// What a [Config] leaves at zero, in bytes.
const (
	DefaultQuota     = 10 << 30
	DefaultCache     = 5 << 30
	DefaultHeadroom  = 256 << 20
	DefaultDirectory = 2 << 30
)

// Config is what an agent needs. Dir and Domain are required.
type Config struct {
	Dir    string
	Domain keys.Domain
	// Advertise has the HOST:PORT addresses at which others reach the agent.
	// Without any, that is the address on which it listens.
	Advertise []string
	// Quota is what a new account may store.
	Quota int64
	// Cache bounds what is held for readers of targets elsewhere.
	Cache int64
	// Directory bounds the records that are held as one of the directory's replicas.
	Directory int64
	// Quorums are the directory's. They must pass their Check, or be zero for the default.
	Quorums directory.Quorums
	// Offer is the mirror space that any member of the tree may take.
	Offer wire.MirrorOffer
	// Headroom is the disk space kept free for reading and deleting.
	Headroom int64
	// Choice decides which replica is asked for a chunk of a body.
	Choice choice.Rule
	// Reconcile is the time between visits to the other replicas of targets, when
	// nothing prompts one. Zero stands for [spread.DefaultInterval].
	Reconcile time.Duration
	// Parents are the agents to join in the router's tree, the best first.
	Parents []keys.Domain
	// Lease is how long the agent stays a member of its tree while it is away. Zero
	// stands for [members.DefaultLease].
	Lease time.Duration
	// Versions are those of the protocol that it speaks. Zero stands for [link.Spoken].
	Versions link.Versions
	// Discover allows other agents to be found through DNS.
	Discover  bool
	Discovery discover.Config
	// Committed, if set, is told how long each commit of the store took. It must not block.
	Committed func(time.Duration)
	// The next three are set for the agent of a cluster's leader. Copies keeps Dir the
	// same on the other nodes. Hold returns nil while this node leads, and waits while
	// that is in doubt. Nodes returns the advertised addresses of them all.
	Copies kv.Copies
	Hold   func(context.Context) error
	Nodes  func() []string
	// Crates, in a cluster, keeps the large bodies.
	Crates bodies.Crates

	Clock func() time.Time
	Log   *slog.Logger
}

// Agent is a target agent. It is safe for concurrent use.
type Agent struct {
	config Config
	keys   datadir.Keys
	signer keys.Signer
	// operator is the operator's key, which is too slow to derive for each request.
	operator keys.Public
	store    *store.Store
	peers    *peers.Pool
	courier  *courier.Courier
	steward  *homes.Steward
	spread   *spread.Spreader
	presence *presence.Desk
	tree     *tree.Tree
	roll     *members.Roll
	tunnels  *tunnel.Hub
	router   *router.Router
	board    *bulletin.Board
	notes    *notes.Desk
	node     *directory.Node
	keeper   *keeper.Keeper
	aliases  *aliasing.Desk
	lister   *listing.Lister
	finder   listing.Finder
	mirrors  *services.Namespace
	porch    *moving.Porch
	leaving  *leaving.Desk
	routes   routes
	depot    *depot.Depot
	gate     *gate
	awake    sessions
	local    switchboard
	watchers watchers
	// outbound is the part of every user's terms that SetRelay sets.
	outbound wire.Terms
	listNews chan struct{}

	// built is set once the agent has all its parts. A cluster's store commits before that, by itself.
	built   atomic.Bool
	serving atomic.Pointer[serving] // nil until Listen

	site atomic.Pointer[wire.Site] // nil until SetSite

	quota atomic.Int64 // replaces the Config's, once SetRoom has set it

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup // goroutines that end with ctx
}

// serving is what an agent has once it listens.
type serving struct {
	bus   Front
	since tism.Time
}

// Open opens a data directory. The agent talks to nobody until Listen.
func Open(config Config) (*Agent, error) {
	own, err := datadir.Read(config.Dir)
	if err != nil {
		return nil, err
	}
	// An operator's command may have the store for a moment.
	const wait = 5 * time.Second
	return open(config, own, wait)
}

// Init makes an agent's key and empty store. The phrase is as in [datadir.Create].
func Init(dir string, domain keys.Domain, phrase keys.Phrase) error {
	own, err := datadir.Create(dir, phrase)
	if err != nil {
		return err
	}
	agent, err := open(Config{Dir: dir, Domain: domain}, own, 0)
	if err != nil {
		return err
	}
	return agent.Close()
}

func open(config Config, own datadir.Keys, wait time.Duration) (*Agent, error) {
	config.Quota = cmp.Or(config.Quota, DefaultQuota)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Clock == nil {
		config.Clock = time.Now
	}
	a := &Agent{config: config, keys: own, signer: own.Agent(), operator: own.Operator().Public()}
	var copies kv.Log
	if config.Copies != nil {
		copies = config.Copies.Database(store.File)
	}
	var err error
	a.store, err = store.Open(store.Config{
		Dir: config.Dir, Domain: config.Domain, Key: a.signer.Public(), Wait: wait,
		Cache: cmp.Or(config.Cache, DefaultCache), Headroom: cmp.Or(config.Headroom, DefaultHeadroom),
		Directory: cmp.Or(config.Directory, DefaultDirectory), Offer: config.Offer, Clock: config.Clock, Notify: a.announce, Log: config.Log,
		Committed: config.Committed, Copies: copies, Crates: config.Crates,
	})
	if err != nil {
		return nil, err
	}
	a.ctx, a.stop = context.WithCancel(context.Background())
	context.AfterFunc(a.ctx, a.store.HangUp)
	a.peers = peers.New(a.ctx, peers.Config{
		Domain: config.Domain, Signer: a.signer, Store: a.store, Versions: config.Versions,
		Finder: discover.New(config.Discovery), Discover: config.Discover, Choice: config.Choice, Nodes: a.nodes, Clock: config.Clock,
	})
	if err := a.openRoll(); err != nil {
		a.stop()
		return nil, errors.Join(err, a.store.Close())
	}
	a.depot = depot.New(depot.Config{Store: a.store, Peers: a.peers, Clock: config.Clock, Log: config.Log})
	a.gate = newGate(a.store)
	a.courier = courier.New(courier.Config{Domain: config.Domain, Store: a.store, Peers: a.peers, Verify: a.gate.verify, Clock: config.Clock, Log: config.Log})
	a.steward = homes.New(homes.Config{Domain: config.Domain, Store: a.store, Peers: a.peers, Clock: config.Clock, Log: config.Log})
	a.spread = a.newSpreader()
	a.presence = presence.New(a.ctx, presence.Config{Domain: config.Domain, Store: a.store, Peers: a.peers, Clock: config.Clock})
	a.board = a.newBoard()
	a.tree = a.newTree()
	a.router = a.newRouter()
	a.notes = a.newNotes()
	a.openDirectory()
	a.aliases = a.newAliasDesk()
	a.openFinding()
	a.porch = a.newPorch()
	a.leaving = a.newLeaving()
	a.routes, a.listNews = a.table(), make(chan struct{}, 1)
	a.built.Store(true)
	return a, nil
}

// Listen starts to serve at HOST:PORT, and to work the queue.
func (a *Agent) Listen(address string) error {
	return a.Serve(func(config bus.Config) (Front, error) {
		config.Listen = address
		server, err := bus.Start(config)
		return lone{server}, err
	})
}

// Serve is Listen behind a front that open makes. Its config has all but the address.
func (a *Agent) Serve(open func(bus.Config) (Front, error)) error {
	if err := a.store.SweepBodies(); err != nil {
		return err
	}
	a.useTree()
	ready := make(chan struct{})
	server, err := open(bus.Config{
		Signer: a.signer, Admit: a.admit, Versions: a.config.Versions, Log: a.config.Log,
		Handle: func(ctx context.Context, request bus.Request) []byte {
			<-ready
			return a.handle(ctx, request)
		},
	})
	if err != nil {
		return err
	}
	a.serving.Store(&serving{server, a.now()})
	err = cmp.Or(a.courier.Start(a.ctx), a.spread.Start())
	close(ready)
	a.work.Go(func() { a.steward.Run(a.ctx) })
	a.work.Go(a.keepHouse)
	a.work.Go(func() { a.mender().Run(a.ctx) })
	a.work.Go(a.followRoll)
	a.work.Go(func() { a.aliases.Run(a.ctx) })
	a.work.Go(func() { a.keeper.Run(a.ctx) })
	a.work.Go(func() { a.lister.Run(a.ctx) })
	a.work.Go(func() { a.mirrors.Run(a.ctx, a.config.Offer.Total > 0) })
	a.work.Go(func() {
		a.publishMoves()
		a.porch.Run(a.ctx)
	})
	a.work.Go(func() { a.leaving.Run(a.ctx) })
	a.work.Go(a.greetPeers)
	a.work.Go(func() { a.recall().Run(a.ctx) })
	a.work.Go(func() { a.roll.Run(a.ctx, a.Link) })
	a.notes.RouteAll()
	a.router.Start()
	a.work.Go(func() { a.notes.Run(a.ctx) })
	return cmp.Or(err, datadir.NoteAddress(a.config.Dir, server.Address()))
}

// Address returns where the agent listens, once it does.
func (a *Agent) Address() string {
	if s := a.serving.Load(); s != nil {
		return s.bus.Address()
	}
	return ""
}

// Link returns what another agent, or a user with a phrase, needs to reach this one.
func (a *Agent) Link() wire.PeerLink {
	endpoints := a.nodes()
	if len(endpoints) == 0 {
		endpoints = a.config.Advertise
	}
	if len(endpoints) == 0 {
		endpoints = []string{a.Address()}
	}
	return wire.PeerLink{Version: keys.Current, Domain: a.config.Domain, Key: a.signer.Public(), Endpoints: endpoints}
}

// Web returns the agent's pages. Call it after Listen.
func (a *Agent) Web() http.Handler {
	pages := http.NewServeMux()
	pages.HandleFunc(discover.Path, func(w http.ResponseWriter, r *http.Request) {
		link := a.Link() // The nodes of a cluster come and go.
		discover.Handler(discover.Record{Domain: link.Domain, Key: link.Key, Endpoints: link.Endpoints}).ServeHTTP(w, r)
	})
	return pages
}

// Close stops all work and closes the store. What is unfinished stays queued.
func (a *Agent) Close() error {
	a.stop()
	if s := a.serving.Load(); s != nil {
		s.bus.Close()
	}
	a.peers.Close()
	a.presence.Wait()
	a.router.Wait()
	a.tunnels.Wait()
	a.courier.Wait()
	a.spread.Wait()
	a.work.Wait()
	a.node.Close()
	return a.store.Close()
}

func (a *Agent) now() tism.Time { return tism.At(a.config.Clock()) }
