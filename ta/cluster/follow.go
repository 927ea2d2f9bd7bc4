package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/roster"
	"example.org/ums/ta/cluster/view"
	"example.org/ums/ta/wire"
)

const (
	// Nobody reads a follower's copy, so under a leader it applies much at a time. Without
	// one it must soon learn that it may claim.
	followPause = 200 * time.Millisecond
	vacantPause = 50 * time.Millisecond
	// claimPatience bounds one try at a claim, during which nothing is read.
	claimPatience = time.Second
	scrubPause    = time.Second
)

// follow applies the log until this node has claimed the lead.
func (n *Node) follow(ctx context.Context) (*chain.Writer, error) {
	files, err := n.openView(ctx)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	source, err := n.offerSnapshots(files)
	if err != nil {
		return nil, err
	}
	defer source.close()
	n.update(func() { n.role = wire.Follower })
	f := follower{Node: n, files: files, reader: n.log.Read(n.snapshot().Position)}
	for ctx.Err() == nil {
		switch more, err := f.step(ctx); {
		case err != nil:
			return nil, err
		case more:
		case files.Lack() != nil:
			if f.reachedHorizon(ctx) {
				return nil, files.Lack()
			}
			pause(ctx, vacantPause)
		case !f.vacant():
			n.await("")
			f.scrub()
			f.rest(ctx)
		default:
			if writer := f.claim(ctx); writer != nil {
				return writer, nil
			}
			pause(ctx, vacantPause)
		}
	}
	return nil, ctx.Err()
}

// openView waits for a disk that fails.
func (n *Node) openView(ctx context.Context) (*view.View, error) {
	for ctx.Err() == nil {
		files, err := view.Open(n.config.Dir, n.config.Secret)
		if err == nil {
			var stamp uint64
			if stamp, err = files.Stamp(); err == nil && stamp < n.snapshot().Stamp {
				err = fmt.Errorf("%w: the store is older than the one that it had", view.ErrAstray)
			}
			if err == nil {
				n.setTrouble(nil)
				return files, nil
			}
			err = errors.Join(err, files.Close())
		}
		if errors.Is(err, view.ErrAstray) {
			return nil, err
		}
		n.setTrouble(err)
		pause(ctx, retryPause)
	}
	return nil, ctx.Err()
}

// follower is a node while it follows.
type follower struct {
	*Node
	files    *view.View
	reader   *chain.Reader
	scrubbed time.Time
	// horizon is where the log ended when that was first asked, or else zero.
	horizon uint64
}

// reachedHorizon reports whether it has read all that its files can have seen before.
func (f *follower) reachedHorizon(ctx context.Context) bool {
	if f.horizon == 0 {
		ctx, cancel := context.WithTimeout(ctx, claimPatience)
		defer cancel()
		extent, _ := f.log.Extent(ctx) // If it fails, it is asked again.
		f.horizon = extent.Last
	}
	return f.horizon != 0 && f.reader.Tip().Seq >= f.horizon
}

// step applies what one reading gives, and reports whether more is known to wait.
func (f *follower) step(ctx context.Context) (more bool, _ error) {
	batches, more, err := f.reader.Next(ctx)
	switch {
	case errors.Is(err, chain.ErrBroken), errors.Is(err, chain.ErrTrimmed):
		return false, err
	case errors.Is(err, chain.ErrNewer):
		return false, fmt.Errorf("the node %s is refused: %w; upgrade this node", f.config.Name, err)
	case err != nil:
		f.config.Log.Debug("cannot read the log", "error", err)
		if more {
			pause(ctx, vacantPause)
		}
		return more, nil
	}
	if err := f.checkFormat(f.reader.Tip().Format); err != nil {
		return false, err
	}
	stamp, err := f.apply(ctx, batches)
	if err != nil || f.files.Lack() != nil {
		return more, err
	}
	f.update(func() {
		f.state.Position, f.state.Stamp = f.reader.Position(), stamp
		f.current = !more && f.term != 0 && f.reader.Tip().Term >= f.term || f.current && f.term != 0
	})
	return more, nil
}

// apply waits for a disk that fails.
func (f *follower) apply(ctx context.Context, batches []chain.Batch) (stamp uint64, err error) {
	for {
		// The log would be kept for ever for a node that hangs and shows no trouble.
		hung := time.AfterFunc(chain.Stall, func() { f.setTrouble(chain.ErrStalled) })
		err = f.files.Apply(batches)
		if hung.Stop(); err == nil {
			stamp, err = f.files.Stamp()
		}
		if errors.Is(err, view.ErrAstray) || errors.Is(err, chain.ErrBroken) {
			return 0, err
		}
		if f.setTrouble(err); err == nil || !pause(ctx, retryPause) {
			return stamp, err
		}
	}
}

// rest ends early if the leader goes.
func (f *follower) rest(ctx context.Context) {
	term, changed := f.Leader()
	length := followPause
	if term == 0 {
		length = vacantPause
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(length):
	}
}

func (f *follower) scrub() {
	if time.Since(f.scrubbed) < scrubPause {
		return
	}
	if f.scrubbed = time.Now(); f.files.Scrub() != nil {
		f.config.Log.Error("cannot wipe deleted mail from the database's free pages")
	}
}

// vacant reports whether no other node can have a lease. A leader that still greets is
// left to sit out an election in JetStream, since a change would cut all its clients.
func (f *follower) vacant() bool {
	rule, silence := f.reader.Tip().Rule, f.reader.Silence()
	if rule.Leader == "" || rule.Leader == f.config.Name {
		return true
	}
	_, greets := f.company().Leader(rule.Term)
	return silence > chain.Lease && !greets || silence > chain.Endurance+chain.Lease
}

// claim returns nil unless this node has come to lead.
func (f *follower) claim(ctx context.Context) *chain.Writer {
	company := f.company()
	if other, found := company.Ahead(f.reader.Tip().Seq); found {
		f.await(other + " has applied more of the log than this node can read")
		return nil
	}
	if bar := company.Bar(roster.Member{Name: f.config.Name, Format: f.config.Format}, f.reader.Tip().Rule); bar != "" {
		f.await(bar)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, claimPatience)
	defer cancel()
	writer, err := f.reader.Claim(ctx, f.config.Name, f.config.Format)
	if err != nil && !errors.Is(err, chain.ErrOvertaken) {
		f.await("the log has no majority; start the other nodes, or mend the network between them")
	}
	return writer
}
