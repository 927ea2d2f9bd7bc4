package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/mesh/meshtest"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

const words kv.Table[kv.Mark] = "words"

// cacheFile is a second database, which gets each word after the store.
const cacheFile = "cache.db"

// world is a cluster whose agent stores words.
type world struct {
	*testing.T
	mesh   func() *mesh.Mesh
	secret keys.Secret
	// orders reach whichever node leads.
	orders chan order
	terms  atomic.Int32
}

type order struct {
	word   string
	answer chan<- error
}

type node struct {
	*cluster.Node
	config cluster.Config
	stop   func() error
	ended  <-chan struct{}
}

// newWorld returns three nodes, of which only the first has data, and starts none.
func newWorld(t *testing.T) (*world, []*node) {
	w := &world{T: t, mesh: meshtest.Single(t), secret: keys.NewSecret(), orders: make(chan order)}
	nodes := []*node{w.add("a"), w.add("b"), w.add("c")}
	db := check.Must(kv.Open(nodes[0].store(), nil))(t)
	check.OK(t, db.Update(func(bolt *bbolt.Tx) error {
		return kv.Run(bolt, nil, func(tx *kv.Tx) error { words.Put(tx, kv.Key("first"), kv.Mark{}); return nil })
	}))
	check.OK(t, errors.Join(db.Close(), cluster.Found(nodes[0].config.Dir)))
	return w, nodes
}

func (w *world) add(name string) *node {
	n := &node{config: cluster.Config{Dir: w.TempDir(), Mesh: w.mesh(), Secret: w.secret, Name: name, Endpoints: []string{name + ":4642"}, Format: 1}}
	n.config.Shared = []string{cacheFile}
	n.config.Lead = func(term *cluster.Term) error { return w.lead(term, n.store()) }
	return n
}

func (n *node) store() string { return filepath.Join(n.config.Dir, store.File) }

func (w *world) start(nodes ...*node) {
	for _, n := range nodes {
		ctx, cancel := context.WithCancel(w.Context())
		running, ended := check.Must(cluster.Open(n.config))(w), make(chan struct{})
		var err error
		go func() { err = running.Run(ctx); close(ended) }()
		stop := func() error { cancel(); <-ended; return err }
		n.Node, n.ended, n.stop = running, ended, stop
		w.Cleanup(func() { _ = stop() })
	}
}

func (w *world) lead(term *cluster.Term, path string) error {
	w.terms.Add(1)
	db, err := kv.Open(path, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	cache, err := kv.Open(filepath.Join(filepath.Dir(path), cacheFile), nil)
	if err != nil {
		return err
	}
	defer cache.Close()
	for {
		select {
		case <-term.Context().Done():
			return nil
		case o := <-w.orders:
			err := put(term.Database(store.File), db, o.word)
			if err == nil {
				err = put(term.Database(cacheFile), cache, o.word)
			}
			o.answer <- err
		}
	}
}

func put(log kv.Log, db *bbolt.DB, word string) error {
	bolt, err := db.Begin(true)
	if err != nil {
		return err
	}
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	return kv.Run(bolt, nil, func(tx *kv.Tx) error {
		tx.Record()
		words.Put(tx, kv.Key(word), kv.Mark{})
		return log.Commit(tx, bolt.Commit)
	})
}

// say returns once a leader has confirmed a word.
func (w *world) say(word string) {
	check.Eventually(w, word+" is confirmed", func() bool {
		answer := make(chan error, 1)
		select {
		case w.orders <- order{word, answer}:
			return <-answer == nil
		default:
			return false
		}
	})
}

func (n *node) self() wire.NodeStatus {
	all := n.Status()
	return all[slices.IndexFunc(all, func(s wire.NodeStatus) bool { return s.Self })]
}

func (w *world) leader(nodes []*node) (at int) {
	check.Eventually(w, "a node leads", func() bool {
		at = slices.IndexFunc(nodes, func(n *node) bool { return n.self().Role == wire.Leader })
		return at >= 0
	})
	return at
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// catchUp returns once the nodes have applied all that was confirmed.
func (w *world) catchUp(nodes ...*node) {
	var head uint64
	check.Eventually(w, "the log's end is known", func() bool {
		extent, err := chain.New(nodes[0].config.Mesh, w.secret).Extent(w.Context())
		head = extent.Last
		return err == nil
	})
	for _, n := range nodes {
		check.Eventually(w, n.config.Name+" has caught up", func() bool { return isClosed(n.Ready()) && n.self().Position >= head })
	}
}

// endWith stops the nodes, each of which must have exactly some words.
func (w *world) endWith(want string, nodes ...*node) {
	w.catchUp(nodes...)
	for _, n := range nodes {
		check.OK(w, n.stop())
		db := check.Must(kv.Open(n.store(), nil))(w)
		check.OK(w, db.View(func(bolt *bbolt.Tx) error {
			return kv.Run(bolt, nil, func(tx *kv.Tx) error {
				check.Equal(w, "the words of "+n.config.Name, fmt.Sprintf("%s", words.Keys(tx, kv.Range{})), want)
				return nil
			})
		}))
		check.OK(w, db.Close())
	}
}

func TestANewClusterServesOnceThreeNodesHoldItsData(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes[:2]...)
	check.Eventually(t, "the second has the data, and waits", func() bool { return strings.Contains(nodes[1].Waiting(), "and 2 do") })
	check.Equal(t, "terms with two nodes", w.terms.Load(), 0)
	check.Equal(t, "ready with two nodes", isClosed(nodes[0].Ready()) || isClosed(nodes[1].Ready()), false)
	w.start(nodes[2])
	w.say("second")
	w.endWith("[first second]", nodes...)
}

func TestANodeIsNotFilledUntilItHasTheData(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	check.Is(t, "a server on one machine", cluster.CheckFilled(t.TempDir()), nil)
	w.start(nodes[1])
	check.Is(t, "with none to copy from", cluster.CheckFilled(nodes[1].config.Dir), cluster.ErrNoData)
	w.start(nodes[0])
	check.Eventually(t, "it is filled", func() bool { return cluster.CheckFilled(nodes[1].config.Dir) == nil })
}

func TestEachNodeCanStopInTurn(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes...)
	for round := range 3 {
		n := nodes[w.leader(nodes)]
		check.OK(t, n.stop())
		w.say(fmt.Sprint(round))
		w.start(n)
	}
	w.endWith("[0 1 2 first]", nodes...)
}

func TestASilentLeaderIsReplaced(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes...)
	w.say("second")
	old := nodes[w.leader(nodes)]
	old.config.Mesh.Conn().Close()
	check.OK(t, old.stop())
	w.say("third")
	old.config.Mesh = w.mesh()
	w.start(old)
	w.endWith("[first second third]", nodes...)
}

func TestANodeFillsItselfWhenTheLogCannotHelp(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(w *world, n *node, earlier []byte){
		"wiped":         func(w *world, n *node, _ []byte) { check.OK(w, os.RemoveAll(n.config.Dir)) },
		"no cache":      func(w *world, n *node, _ []byte) { check.OK(w, os.Remove(filepath.Join(n.config.Dir, cacheFile))) },
		"an old store":  func(w *world, n *node, earlier []byte) { check.OK(w, os.WriteFile(n.store(), earlier, 0o600)) },
		"a store's end": func(w *world, n *node, _ []byte) { check.OK(w, os.Truncate(n.store(), 3*int64(os.Getpagesize()))) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, nodes := newWorld(t)
			earlier := check.Must(os.ReadFile(nodes[0].store()))(t)
			w.start(nodes...)
			w.say("second")
			w.catchUp(nodes...)
			check.OK(t, nodes[0].stop())
			w.say("third")
			harm(w, nodes[0], earlier)
			w.start(nodes[0])
			w.endWith("[first second third]", nodes...)
		})
	}
}

func TestNobodyLeadsFromALogThatHasLostWhatANodeHas(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes[:2]...)
	check.Eventually(t, "the second has the data", func() bool { return nodes[1].self().Role == wire.Follower })
	check.OK(t, nodes[1].stop())
	check.OK(t, os.CopyFS(nodes[2].config.Dir, os.DirFS(nodes[1].config.Dir)))
	other := w.add("d")
	w.start(nodes[1], other)
	w.say("second")
	w.catchUp(nodes[0])
	check.OK(t, errors.Join(nodes[0].stop(), nodes[1].stop(), other.stop()))

	m := w.mesh()
	meshtest.Retry(t, "the log is lost", func(ctx context.Context) error { return m.JetStream().DeleteStream(ctx, m.Stream("log")) })
	meshtest.Retry(t, "an empty log takes its place", chain.New(m, w.secret).Create)
	terms := w.terms.Load()
	w.start(nodes[0], nodes[2])
	check.Eventually(t, "the node that is behind waits", func() bool { return strings.Contains(nodes[2].Waiting(), "a has applied more") })
	check.Equal(t, "further terms", w.terms.Load()-terms, 0)
}

func TestTheLogIsTrimmedAndANewNodeStillJoins(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes...)
	w.say("second")
	log := chain.New(w.mesh(), w.secret)
	written := check.Must(log.Extent(t.Context()))(t).Last
	check.Eventually(t, "the log is trimmed", func() bool {
		extent, _ := log.Extent(t.Context())
		return extent.First > written
	})
	nodes = append(nodes, w.add("d"))
	w.start(nodes[3])
	w.say("third")
	w.endWith("[first second third]", nodes...)
}

func TestNodesUpgradeOneAtATimeAndAnOldOneIsThenRefusedByName(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes...)
	w.say("a")
	upgrade := func(n *node) {
		n.config.Format++
		w.start(n)
		w.catchUp(n)
	}
	check.OK(t, nodes[0].stop())
	upgrade(nodes[0])
	check.OK(t, nodes[1].stop())
	w.say("b")
	check.Equal(t, "the leader while one is upgraded", w.leader(nodes), 2)
	upgrade(nodes[1])
	// It may have been refused already, should the lead have changed.
	_ = nodes[2].stop()
	w.say("c")
	running, err := cluster.Open(nodes[2].config)
	if err == nil {
		err = running.Run(t.Context())
	}
	check.Is(t, "the old program", err, chain.ErrNewer)
	check.Equal(t, fmt.Sprintf("%q names the node", err), strings.Contains(err.Error(), "the node c "), true)
	upgrade(nodes[2])
	w.endWith("[a b c first]", nodes...)
}

func TestALeaderLeavesOnlyIfThreeRemain(t *testing.T) {
	t.Parallel()
	w, nodes := newWorld(t)
	w.start(nodes...)
	w.say("second")
	check.Eventually(t, "one of three is refused", func() bool { return errors.Is(nodes[0].Dismiss(t.Context(), "a"), wire.Denied) })
	nodes = append(nodes, w.add("d"))
	w.start(nodes[3])
	at := w.leader(nodes)
	leaver := nodes[at]
	check.Eventually(t, "one of four may go", func() bool { return nodes[3].Dismiss(t.Context(), leaver.config.Name) == nil })
	check.Eventually(t, "it has ended", func() bool { return isClosed(leaver.ended) })
	check.Is(t, "its end", leaver.stop(), cluster.ErrLeft)
	check.Is(t, "starting it again", check.Err(cluster.Open(leaver.config)), cluster.ErrLeft)
	nodes = slices.Delete(nodes, at, at+1)
	w.say("third")
	check.Eventually(t, "three are listed", func() bool { return len(nodes[0].Status()) == 3 })
	w.endWith("[first second third]", nodes...)
}
